// The panel beside the timeline: the report, whose rows lead to their evidence; and the banner.
import { appendSome, button, byId, element, fill, percent } from '../base/dom.js';
import { formatCount, formatMs, formatTime, plural } from '../base/format.js';
import { notice, showNotices } from '../base/shell.js';
import { hueColor } from '../draw/palette.js';
import { stateName } from '../trace/states.js';
import { findEvidence } from './evidence.js';
import { stackedBar, swatch } from './widgets.js';
/** @import { Detector, Finding, Shares, Span } from '../base/documents.js' */
/** @import { Child } from '../base/dom.js' */
/** @import { Session } from './session.js' */

const FIRST_ROWS = 4;
const MOST_REASONS = 4;

/** For the startup's reasons: far apart, since they stand side by side. */
const REASON_HUES = [12, 1, 8, 15];

const PART_NAMES = new Map([
  ['running', 'Running'], ['runnable', 'Runnable'], ['io', 'Waiting for disk'],
  ['kernel', 'Uninterruptible sleep'], ['sleeping', 'Sleeping'], ['other', 'Other states'],
  ['unknown', 'Not recorded'],
]);

/** @param {Finding} finding */
function metricOf(finding) {
  return finding.self_ms ?? finding.total_ms;
}

/** @param {string} reason a kind of work, or else a thread state */
function reasonName(reason) {
  return stateName(reason) ?? reason.charAt(0).toUpperCase() + reason.slice(1).replaceAll('_', ' ');
}

/** @param {Shares} reasons the largest first */
function startupBar(reasons) {
  const all = Object.entries(reasons);
  const shares = all.slice(0, MOST_REASONS).map(([name, ms], i) => (
    { name: reasonName(name), time: ms * 1e6, color: hueColor(REASON_HUES[i]) }));
  const rest = all.slice(MOST_REASONS);
  const time = rest.reduce((sum, [, ms]) => sum + ms * 1e6, 0);
  if (rest.length) shares.push({ name: `${rest.length} more`, time, color: 'var(--sleeping)' });
  return stackedBar(shares);
}

/** @param {Shares} budget */
function budgetBar(budget) {
  return stackedBar(Object.entries(budget).filter(([, ms]) => ms > 0).map(([part, ms]) => (
    { name: PART_NAMES.get(part) ?? part, time: ms * 1e6, color: `var(--${part})` })));
}

export class Findings {
  /** @type {Map<Finding, HTMLElement>} */
  #buttons = new Map();

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    const { report, launch, window } = session.trace.manifest;
    const { startup, budget, dur_ms: length } = report.window;
    const fired = report.detectors.filter(({ status }) => status === 'fired')
      .sort((a, b) => metricOf(b.rows[0]) - metricOf(a.rows[0]));
    /** The bars behind the rows share one scale. */
    this.most = Math.max(...[report.markers, ...fired.map(({ rows }) => rows)]
      .map((rows) => (rows.length ? metricOf(rows[0]) : 0)));

    fill(byId('findings'), [
      report.runs > 1 && element('p.quiet', {},
        `Medians of ${report.runs} repeats. The timeline shows the one of median length.`),
      ...session.trace.blocks.generations.map((_, place) => this.#blocks(place)),
      startup && this.#summary(`${startup.type ?? 'App'} start`, startup.dur_ms, launch,
        startupBar(startup.reasons)),
      budget && this.#summary('Main thread', length, window, budgetBar(budget)),
      ...fired.map((detector) => this.#detector(detector)),
      report.markers.length > 0 && this.#detector(
        { name: 'markers', title: 'Markers', status: 'fired', rows: report.markers }),
      this.#others(report.detectors,
        fired.length + report.markers.length + session.trace.blocks.generations.length > 0),
    ]);
    session.on(['selection'], () => {
      for (const [finding, made] of this.#buttons) {
        made.setAttribute('aria-current', String(finding === session.finding));
      }
    });
  }

  /**
   * @param {string} title
   * @param {number} ms
   * @param {Span | null} span
   * @param {HTMLElement} bar
   */
  #summary(title, ms, span, bar) {
    const heading = button('heading', () => span && this.session.fit(span),
      element('span.name', {}, title), element('span.number', {}, formatMs(ms)));
    return element('section.summary', {}, element('h2', {}, heading), bar);
  }

  /** @param {Detector} detector */
  #detector({ name, title, rows, note }) {
    return element('section', { 'data-detector': name },
      element('h2', { title: name }, title || name),
      note && element('p.quiet', {}, note),
      appendSome(element('div.list'), rows, FIRST_ROWS, (finding) => this.#finding(finding)));
  }

  /** @param {Finding} finding */
  #finding(finding) {
    const { session } = this;
    const { location, count, max_ms: max, detail, code, unfinished, worst, runs } = finding;
    const remarks = [
      finding.self_ms !== undefined && 'self time',
      count > 1 && `${formatCount(count)}×`,
      (count > 1 || max !== metricOf(finding)) && `worst ${formatMs(max)}`,
      unfinished && 'did not finish',
      session.trace.manifest.report.runs > 1 && `in ${runs} repeats`,
      !worst && 'not in the one shown',
      detail,
    ].filter(Boolean).join(' · ');
    const time = `${unfinished ? '≥ ' : ''}${formatMs(metricOf(finding))}`;
    const made = this.#row(location, time, remarks, () => {
      const evidence = findEvidence(session, finding);
      if (!evidence) return;
      session.fit(evidence.span);
      session.select(evidence.selection, finding);
      session.reveal();
    });
    if (code) made.append(element('code', {}, code));
    made.style.setProperty('--share', percent(this.most && metricOf(finding) / this.most));
    this.#buttons.set(finding, made);
    return made;
  }

  /**
   * @param {Child} name
   * @param {string} number
   * @param {string} remarks
   * @param {() => void} action
   */
  #row(name, number, remarks, action) {
    const made = button('finding', action, element('span.name', {}, name),
      element('span.number', {}, number), element('span.remarks', {}, remarks));
    made.title = `${made.firstChild?.textContent}\n${remarks}`;
    return made;
  }

  /** @param {number} place of a generation */
  #blocks(place) {
    const { session } = this;
    const { blocks } = session.trace;
    const { name, verdict, count, budget } = blocks.generations[place];
    const misses = blocks.misses(place).map((miss) => this.#row(
      element('span', {}, swatch(`var(--cause-${miss.name})`), miss.name),
      plural(miss.count, 'miss'), miss.meaning, () => {
        const item = session.tree.item('block', miss.worst);
        if (item) session.fit(item, 12);
        session.goTo(item);
      }));
    const facts = [`lifecycle ${verdict}`, `${plural(count, 'block')} recorded`,
      budget && `budget ${formatTime(budget)}`, !misses.length && 'no miss among them'];
    const stages = blocks.stages
      .map((stage) => element('span.stage', {}, swatch(`var(--cause-${stage.name})`), stage.name));
    return element('section', { 'data-detector': 'blocks' }, element('h2', {}, `Blocks of ${name}`),
      element('p.quiet', {}, facts.filter(Boolean).join(' · ')),
      element('p.quiet', {}, 'Stages, from below: ', ...stages),
      element('div.list', {}, ...misses));
  }

  /**
   * A detector that could not look must not pass for one that found nothing.
   * @param {Detector[]} detectors
   * @param {boolean} hasFindings
   */
  #others(detectors, hasFindings) {
    /** @type {(status: string, title: string) => Child} */
    const list = (status, title) => {
      const those = detectors.filter((detector) => detector.status === status);
      return those.length > 0 && element('details', hasFindings ? {} : { open: '' },
        element('summary', {}, `${plural(those.length, 'detector')} ${title}`),
        ...those.map(({ name, missing, note, how_to_record: how }) => element('p', {},
          element('code', {}, name), ' ', [missing, how, note].filter(Boolean).join('; '))));
    };
    return element('section.others', {}, !hasFindings && element('h2', {}, 'No findings'),
      list('clean', 'found nothing'), list('unavailable', 'could not look'),
      list('off', 'turned off'));
  }
}

/**
 * Lost data, then the report's other warnings.
 * @param {Session} session
 */
export function showBanner(session) {
  const { losses, report, has_strays: hasStrays } = session.trace.manifest;
  const lines = [
    ...losses.map(({ text, from, to }) => notice('Data was lost', text, from !== null && to !== null
      && button('link', () => session.fit({ from, to }), 'Show where'))),
    ...report.warnings.map(({ text }) => notice('Warning', text)),
  ];
  if (hasStrays) {
    lines.push(notice('Warning', 'some events lie weeks away from the rest. They are drawn at the '
      + 'edge of the timeline, and their times here are wrong.'));
  }
  showNotices(lines);
}
