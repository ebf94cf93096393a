// The timeline page. trace/ holds the data, draw/ turns it into rows of pixels, and ui/ is the rest.
import { byId } from './base/dom.js';
import { formatTime, plural } from './base/format.js';
import { openPage } from './base/shell.js';
import { loadTrace } from './trace/trace.js';
import { Details } from './ui/details.js';
import { Findings, showBanner } from './ui/findings.js';
import { Fragment } from './ui/fragment.js';
import { Keys } from './ui/keys.js';
import { Pointer } from './ui/pointer.js';
import { Search } from './ui/search.js';
import { Session } from './ui/session.js';
import { Stage } from './ui/stage.js';
/** @import { Trace } from './trace/trace.js' */

/** In a narrower window the findings start out hidden. */
const ROOM_FOR_FINDINGS = 800;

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
  const help = /** @type {HTMLDialogElement} */ (byId('help'));
  byId('open-help').addEventListener('click', () => help.showModal());
  help.addEventListener('click', () => help.close());
}

openPage(async () => {
  const trace = await loadTrace();
  const session = new Session(trace);
  showHeader(trace);
  showBanner(session);
  new Findings(session);
  new Details(session);
  new Search(session);
  byId('page').hidden = false;

  const stage = new Stage(session);
  new Keys(session, new Pointer(session, stage));
  const { launch, window } = trace.manifest;
  session.fit(launch ?? window, 0.04);
  new Fragment(session, stage);
  byId('scroller').focus();
  stage.draw();
});
