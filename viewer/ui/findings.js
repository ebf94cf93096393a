// The panel beside the timeline: the report, whose rows lead to their evidence; and the banner.
import { appendSome, button, byId, element, fill, nameOf, percent } from '../base/dom.js';
import { formatCount, formatMs, formatTime, plural } from '../base/format.js';
import { notice, showNotices } from '../base/shell.js';
import { hueColor } from '../draw/palette.js';
import { PART_NAMES, stateName } from '../trace/states.js';
import { List, Occurrences, episodeKind, episodeList, statesOf, timesIn } from './lists.js';
import { stackedBar, swatch } from './widgets.js';
/** @import { Detector, Finding, Shares, Span } from '../base/documents.js' */
/** @import { Child } from '../base/dom.js' */
/** @import { Session } from './session.js' */

const FIRST_ROWS = 4;
const FIRST_EPISODES = 3;
const MOST_REASONS = 4;

/** Among more occurrences than this, the worst self time is only sought at a click. */
const MOST_SOUGHT = 20_000;

/** For the startup's reasons: far apart, since they stand side by side. */
const REASON_HUES = [12, 1, 8, 15];

/** @param {Finding} finding */
function metricOf(finding) {
  return finding.self_ms ?? finding.total_ms;
}

/** @param {string} reason a kind of work, or else a thread state */
function reasonName(reason) {
  return stateName(reason) ?? reason.charAt(0).toUpperCase() + reason.slice(1).replaceAll('_', ' ');
}

export class Findings {
  /** @type {[HTMLElement, () => boolean][]} each with whether the page is showing it */
  #buttons = [];
  /** @type {List[]} all that the panel leads to, by the numbers that a link has for them */
  lists = [];
  /** @type {Map<Finding, List>} */
  #listOf = new Map();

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

    this.episodes = episodeList(session);
    this.lists.push(this.episodes);
    const occurrences = new Occurrences(session);
    const markers = { name: 'markers', title: 'Markers', rows: report.markers };
    for (const { name, rows } of [...fired, markers]) {
      for (const finding of rows) {
        const measure = finding.worst?.is_frame ? 'Overrun'
          : finding.self_ms === undefined ? 'In the window' : 'Self';
        const list = this.#list(finding.location, measure,
          () => occurrences.of(finding, name === 'markers'));
        this.#listOf.set(finding, Object.assign(list, { finding }));
      }
    }

    fill(byId('findings'), [
      this.#choice(),
      report.runs > 1 && element('p.quiet', {},
        `Medians of ${report.runs} repeats. The timeline shows the one of median length.`),
      this.#violations(),
      this.#episodes(),
      ...session.trace.blocks.generations.map((_, place) => this.#blocks(place)),
      this.#samples(),
      startup && this.#summary(`${startup.type ?? 'App'} start`, startup.dur_ms, launch,
        this.#startupBar(startup.reasons)),
      budget && this.#summary('Main thread', length, window, this.#budgetBar(budget)),
      ...fired.map((detector) => this.#detector(detector)),
      report.markers.length > 0 && this.#detector(markers),
      this.#others(report.detectors,
        fired.length + report.markers.length + session.trace.blocks.generations.length > 0),
    ]);
    session.on(['selection'], () => {
      for (const [made, isCurrent] of this.#buttons) {
        made.setAttribute('aria-current', String(isCurrent()));
      }
    });
  }

  /**
   * @param {string} title
   * @param {string} measure
   * @param {List['find']} find
   */
  #list(title, measure, find) {
    const list = new List(this.session, title, measure, find);
    this.lists.push(list);
    return list;
  }

  /** Says so if the process was guessed, and leads to the others. */
  #choice() {
    const { session } = this;
    const { choice, runners_up: pids } = session.trace.manifest;
    const links = pids.flatMap((pid) => session.tree.groups.get(pid) ?? []).map((group) => button(
      'link', () => {
        const [from, to] = [Math.max(session.view.from, 0), Math.min(session.view.to,
          session.trace.end)].map(Math.round);
        group.isOpen = true;
        session.goTo({ kind: 'range', from, to, rows: [group] });
      }, nameOf(`${group.title} (pid ${group.remark})`)));
    // The sentence goes on to name the others, which are links here.
    const sentence = links.length ? choice.replace(/, such as .*/, '') : choice;
    return choice && element('section.choice', {}, element('p', {},
      element('b', {}, 'The process is a guess: '), `lagmap ${sentence}.`), ...links);
  }

  #episodes() {
    const { session, episodes: list } = this;
    const { episodes, manifest: { why } } = session.trace;
    const rows = list.entries.slice(0, FIRST_EPISODES).map((each) => {
      const episode = episodes[each.episode ?? 0];
      const { name, from, to, lost, utid, id } = episode;
      const made = this.#row(nameOf(name || 'The main thread'), formatTime(lost || to - from), [
        episodeKind(episode), lost > 0 && lost < to - from && `took ${formatTime(to - from)}`,
        `at ${formatTime(from)}`, utid >= 0 && session.trace.threadName(utid),
      ].filter(Boolean).join(' · '), () => list.show(each));
      this.#buttons.push([made, () => session.chain?.answer.episode?.id === id]);
      return made;
    });
    const showAll = () => {
      if (session.list !== list) list.show(list.worst);
      session.tab = 'List';
      session.tell('panel');
    };
    const saysNothing = !why.answers
      || (episodes[0].kind === 'stretch' && !session.trace.states.count);
    return !saysNothing && element('section', { 'data-detector': 'episodes' },
      element('h2', {}, why.stands_in ? 'No episode was found' : 'Episodes, by the time lost'),
      element('div.list', {}, ...rows,
        why.answers > 1 && button('link', showAll, `List all ${formatCount(why.answers)}`)));
  }

  #samples() {
    const { session } = this;
    const { samples, end } = session.trace;
    return samples.count > 0 && element('section', { 'data-detector': 'samples' },
      element('h2', {}, plural(samples.count, 'stack sample')),
      button('link', () => {
        session.showAll();
        session.showSamples();
      }, `Flame graph of all ${formatTime(end)}`));
  }

  /** @param {Shares} reasons the largest first */
  #startupBar(reasons) {
    const { session } = this;
    const { reasons: times, main_utid: main } = session.trace.manifest;
    const all = Object.entries(reasons);
    const groups = all.slice(0, MOST_REASONS).map((reason) => [reason]);
    if (all.length > MOST_REASONS) groups.push(all.slice(MOST_REASONS));
    return stackedBar(groups.map((group, place) => {
      const name = place < MOST_REASONS ? reasonName(group[0][0]) : `${group.length} more`;
      const list = this.#list(`Launch: ${name}`, 'In the launch', () => group
        .flatMap(([reason]) => timesIn(session, times[reason] ?? '', main)
          .map((each) => ({ ...each, name: reasonName(reason) }))));
      return {
        name, time: group.reduce((sum, [, ms]) => sum + ms * 1e6, 0),
        color: place < MOST_REASONS ? hueColor(REASON_HUES[place]) : 'var(--sleeping)',
        action: () => list.show(list.worst),
      };
    }));
  }

  /** @param {Shares} budget */
  #budgetBar(budget) {
    const { session } = this;
    return stackedBar(Object.entries(budget).filter(([, ms]) => ms > 0).map(([part, ms]) => {
      const name = PART_NAMES.get(part) ?? part;
      const list = this.#list(`Main thread: ${name}`, 'In the window',
        () => statesOf(session, [session.trace.manifest.main_utid], (kind) => kind.part === part));
      return {
        name, time: ms * 1e6, color: `var(--${part})`,
        action: part === 'unknown' ? undefined : () => list.show(list.worst),
      };
    }));
  }

  /** What broke the rules of a real-time block's life. */
  #violations() {
    const { session } = this;
    const { blocks, manifest } = session.trace;
    const rows = manifest.blocks.violations.map(({ name, meaning, recorder, count, sequence }) => {
      const lane = blocks.lanes[blocks.generations.findIndex((each) => each.name === recorder)];
      const block = lane?.ids.find((id) => blocks.sequence[id] === sequence);
      return this.#row(nameOf(name), `${formatCount(count)}×`, [meaning,
        sequence !== null && `first in block ${sequence}`, recorder].filter(Boolean).join(' · '),
      () => this.#showBlock(block ?? -1));
    });
    return rows.length > 0 && element('section.violated', { 'data-detector': 'violations' },
      element('h2', {}, 'The lifecycle of blocks was violated'), element('div.list', {}, ...rows));
  }

  /** @param {number} id */
  #showBlock(id) {
    const { session } = this;
    const item = session.tree.item('block', id);
    if (!item) return;
    session.jump(item, 12);
    session.ask(undefined);
    session.goTo(item, false);
  }

  /**
   * @param {string} title
   * @param {number} ms
   * @param {Span | null} span
   * @param {HTMLElement} bar
   */
  #summary(title, ms, span, bar) {
    const heading = button('heading', () => span && this.session.jump(span),
      element('span.name', {}, title), element('span.number', {}, formatMs(ms)));
    return element('section.summary', {}, element('h2', {}, heading), bar);
  }

  /** @param {Pick<Detector, 'name' | 'title' | 'rows' | 'note'>} detector */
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
    const list = /** @type {List} */ (this.#listOf.get(finding));
    const isSought = count > 1 && count <= MOST_SOUGHT;
    const most = finding.self_ms === undefined ? max
      : ((isSought ? list.worst?.measure : undefined) ?? NaN) / 1e6;
    const remarks = [
      finding.self_ms !== undefined && 'self time',
      count > 1 && `${formatCount(count)}×`,
      count > 1 && most >= 0 && `worst ${formatMs(most)}`,
      unfinished && 'did not finish',
      session.trace.manifest.report.runs > 1 && `in ${runs} repeats`,
      !worst && 'not in the one shown',
      detail,
    ].filter(Boolean).join(' · ');
    const time = `${unfinished ? '≥ ' : ''}${formatMs(metricOf(finding))}`;
    const made = this.#row(nameOf(location), time, remarks, () => list.show(list.worst));
    if (code) made.append(element('code', {}, code));
    made.style.setProperty('--share', percent(this.most && metricOf(finding) / this.most));
    this.#buttons.push([made, () => session.list === list]);
    return made;
  }

  /**
   * @param {Child} name
   * @param {string} number
   * @param {string} remarks
   * @param {() => void} action
   */
  #row(name, number, remarks, action) {
    const made = button('finding', action, name,
      element('span.number', {}, number), element('span.remarks', {}, remarks));
    made.title = `${made.firstChild?.textContent}\n${remarks}`;
    return made;
  }

  /** @param {number} place of a generation */
  #blocks(place) {
    const { blocks } = this.session.trace;
    const { name, verdict, count, budget } = blocks.generations[place];
    const misses = blocks.misses(place).map((miss) => this.#row(
      element('span.name', {}, swatch(`var(--cause-${miss.name})`), miss.name),
      plural(miss.count, 'miss'), miss.meaning, () => this.#showBlock(miss.worst)));
    const facts = [`lifecycle ${verdict}`, `${plural(count, 'block')} recorded`,
      budget && `budget ${formatTime(budget)}`, !misses.length && 'no miss among them'];
    const stages = blocks.stages
      .map((stage) => element('span.stage', {}, swatch(`var(--cause-${stage.name})`), stage.name));
    return element('section', { 'data-detector': 'blocks' }, element('h2', {}, `Blocks of ${name}`),
      element(verdict === 'violated' ? 'p.violated' : 'p.quiet', {},
        facts.filter(Boolean).join(' · ')),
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
  const { losses, report, has_strays: hasStrays, blocks } = session.trace.manifest;
  const showsBlocks = blocks.generations.length + blocks.violations.length > 0;
  const lines = [
    ...losses.map(({ text, from, to }) => notice('Data was lost', text, from !== null && to !== null
      && button('link', () => session.jump({ from, to }), 'Show where'))),
    ...report.warnings.filter(({ id }) => id !== 'realtime_blocks' || !showsBlocks)
      .map(({ text }) => notice('Warning', text)),
    ...blocks.violations.slice(0, 1).map(() => notice('Violated',
      `the lifecycle of real-time blocks: ${
        [...new Set(blocks.violations.map(({ name }) => name))].join(', ')}`)),
  ];
  if (hasStrays) {
    lines.push(notice('Warning', 'some events lie weeks away from the rest. They are drawn at the '
      + 'edge of the timeline, and their times here are wrong.'));
  }
  showNotices(lines);
}
