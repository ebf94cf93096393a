// The timeline page. trace/ holds the data, draw/ turns it into pixels, and ui/ is the rest.
import { byId, element, fill } from './base/dom.js';
import { formatTime, plural } from './base/format.js';
import { openPage } from './base/shell.js';
import { DOINGS } from './draw/chain.js';
import { loadTrace } from './trace/trace.js';
import { Details } from './ui/details.js';
import { Findings, showBanner } from './ui/findings.js';
import { Fragment } from './ui/fragment.js';
import { Keys } from './ui/keys.js';
import { Pointer } from './ui/pointer.js';
import { Search } from './ui/search.js';
import { Session } from './ui/session.js';
import { Stage } from './ui/stage.js';
import { swatch } from './ui/widgets.js';
/** @import { Trace } from './trace/trace.js' */

/** In a narrower window the findings start out hidden. */
const ROOM_FOR_FINDINGS = 800;

/** The share of the events, at either end of the trace, that the first view may leave out. */
const STRAY_SHARE = 0.002;

/** @param {Trace} trace */
function showHeader({ manifest: { title, report, end }, slices }) {
  document.title = `${title} · lagmap`;
  byId('title').textContent = title;
  byId('about').textContent = [report.process.name, formatTime(end), plural(slices.count, 'slice')]
    .filter(Boolean).join(' · ');

  const toggle = byId('toggle-findings');
  /** @param {boolean} isShown */
  const showFindings = (isShown) => {
    byId('findings').hidden = !isShown;
    toggle.setAttribute('aria-expanded', String(isShown));
  };
  showFindings(innerWidth >= ROOM_FOR_FINDINGS);
  toggle.addEventListener('click', () => showFindings(byId('findings').hidden));
  fill(byId('kinds'), Object.entries(DOINGS)
    .map(([kind, words]) => element('li', {}, swatch(`var(--why-${kind})`), `A thread ${words}`)));
  const help = /** @type {HTMLDialogElement} */ (byId('help'));
  byId('open-help').addEventListener('click', () => help.showModal());
  help.addEventListener('click', () => help.close());
}

/**
 * The launch, else the analysed window; but not the stretches that hold next to nothing, if they
 * are most of it.
 * @param {Trace} trace
 */
function firstView({ manifest: { launch, window }, slices, states }) {
  const { ts, end, count } = slices.count > states.count ? slices : states;
  const strays = Math.floor(count * STRAY_SHARE);
  const from = Math.max(ts[strays], window.from);
  const to = Math.min(end[count - 1 - strays], window.to);
  const isSparse = strays > 0 && to > from && to - from < (window.to - window.from) / 2;
  return launch ?? (isSparse ? { from, to } : window);
}

openPage(async () => {
  const trace = await loadTrace();
  const session = new Session(trace);
  showHeader(trace);
  showBanner(session);
  const { lists, episodes } = new Findings(session);
  new Details(session);
  const search = new Search(session);
  byId('page').hidden = false;

  const stage = new Stage(session);
  new Keys(session, new Pointer(session, stage));
  new Fragment(session, stage, search, lists, () => {
    const { manifest: { why }, states, samples } = trace;
    session.fit(firstView(trace), 0.04);
    // What stands in for an episode says little without the scheduler's events.
    if (why.answers && (!why.stands_in || states.count)) episodes.show(episodes.worst, false);
    else if (samples.count) session.showSamples();
  });
  byId('scroller').focus();
  stage.draw();
});
