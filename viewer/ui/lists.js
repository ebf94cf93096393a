// Lists to step through: the episodes, and the occurrences of a finding.
import { entry, lowerBound } from '../base/arrays.js';
import { button, element, nameOf } from '../base/dom.js';
import { formatExact } from '../base/format.js';
import { sortRows, sortableTable, timeColumn } from './widgets.js';
/** @import { Finding } from '../base/documents.js' */
/** @import { Selection, Session } from './session.js' */

/**
 * @typedef {object} Entry
 * @property {number} from
 * @property {number} to
 * @property {number} measure what makes it worse than another
 * @property {number} utid or -1
 * @property {number} [slice]
 * @property {number} [episode]
 * @property {string} [name] the slice's by default
 */

/** @type {Record<string, string>} */
const EPISODE_KINDS = {
  launch: 'Launch', freeze: 'Freeze', late_frame: 'Late frame', slow_section: 'Slow section',
  late_cycle: 'Late cycle', missed_block: 'Missed block', section: 'Longest section',
  stretch: 'Whole time',
};

/** @param {{kind: string}} episode */
export function episodeKind({ kind }) {
  return EPISODE_KINDS[kind];
}

export class List {
  /** @type {Entry[] | undefined} */
  #entries;
  /** @type {Entry | undefined} */
  current;
  /** The table's column and direction, which next and previous follow. */
  order = { column: 4, ascends: false };
  /** @type {Finding | undefined} */
  finding;

  /**
   * @param {Session} session
   * @param {string} title
   * @param {string} measure its name
   * @param {() => Entry[]} find
   */
  constructor(session, title, measure, find) {
    this.session = session;
    this.title = title;
    this.measure = measure;
    this.find = find;
  }

  /** The worst first, until the reader sorts them. */
  get entries() {
    this.#entries ??= this.find().sort((a, b) => b.measure - a.measure);
    return this.#entries;
  }

  /**
   * @param {Entry} each
   * @returns {Selection | undefined}
   */
  #selectionOf({ slice, from, to, utid }) {
    const { tree, trace: { states, frames } } = this.session;
    if (slice !== undefined) {
      const frame = this.measure === 'Overrun' ? frames.ofSlice(slice) : undefined;
      return frame === undefined ? tree.item('slice', slice) : tree.frameItem(frame);
    }
    const row = tree.threadRows.get(utid);
    const state = row && tree.item('state', states.at(utid, from) ?? -1);
    return state && state.to >= to ? state
      : { kind: 'range', from, to, rows: [row ?? tree.focus ?? tree.root] };
  }

  get worst() {
    return this.entries.reduce((worst, each) => (each.measure > worst.measure ? each : worst),
      this.entries[0]);
  }

  /** @param {Entry | undefined} each */
  show(each, isJump = true) {
    const { session } = this;
    if (!each) return;
    if (isJump) session.tell('jump');
    if (session.list !== this) session.tab = '';
    session.list = this;
    this.current = each;
    if (each.episode !== undefined) {
      session.selection = undefined;
      session.explain({ kind: 'episode', ids: [each.episode] }, false);
      return;
    }
    const selection = this.#selectionOf(each);
    if (selection && session.showFrame(selection, false)) return;
    session.ask(undefined);
    session.fit(each);
    session.select(selection);
    session.reveal();
  }

  /** @param {number} step */
  step(step) {
    const { entries, current } = this;
    const at = current ? entries.indexOf(current) + step : Math.min(step, 0);
    this.show(entries.at(at % entries.length));
  }

  /**
   * @param {number} column
   * @param {boolean} ascends
   * @param {number} place of the current entry in that order
   */
  restore(column, ascends, place) {
    if (column in this.#columns) this.order = { column, ascends };
    sortRows(this.entries, this.#columns, this.order);
    this.current = this.entries[place];
  }

  table() {
    return sortableTable(this.entries, this.#columns, this.order, this.current);
  }

  /** @returns {import('./widgets.js').Column<Entry>[]} */
  get #columns() {
    const { trace } = this.session;
    /** @param {Entry} each */
    const name = (each) => each.name ?? (each.slice === undefined ? this.title
      : this.session.tree.style.label(each.slice));
    /** @param {Entry} each */
    const thread = ({ utid }) => (utid < 0 ? '' : trace.threadTitle(utid));
    return [
      {
        title: 'What',
        key: name,
        cell: (each) => element('td.name', { title: name(each), 'aria-current': String(each
          === this.current) }, button('link', () => this.show(each), nameOf(name(each)))),
      },
      { title: 'Thread', key: thread, cell: (each) => element('td', {}, thread(each)) },
      {
        title: 'Start',
        key: ({ from }) => from,
        cell: ({ from }) => element('td.number', {}, formatExact(from, 1e9)),
      },
      timeColumn('Length', ({ from, to }) => to - from),
      timeColumn(this.measure, ({ measure }) => measure),
    ];
  }
}

/** @param {Session} session */
export function episodeList(session) {
  const { episodes, manifest } = session.trace;
  return new List(session, 'Episodes', 'Lost', () => episodes.slice(0, manifest.why.answers)
    .map((each) => ({
      from: each.from, to: each.to, utid: each.utid, measure: each.lost, episode: each.id,
      name: [episodeKind(each), each.kind !== 'launch' && each.name].filter(Boolean).join(': '),
    })));
}

/**
 * The name with its numbers folded, as src/analysis/family.h has it.
 * @param {string} name
 */
function family(name) {
  return name.replace(/0x[\da-f]+|\d+/gi, (number) => (/^0x/i.test(number) ? '0x#' : '#'));
}

/**
 * Two numbers for each occurrence, as a detector's `_occurrences` has them.
 * @param {string} text
 */
function pairsOf(text) {
  return text.split(',').map((pair) => pair.trim().split(' '))
    .filter((pair) => pair.length === 2 && pair.every((number) => /^-?\d+(\.\d*)?$/.test(number)));
}

/**
 * @param {Session} session
 * @param {string} text of starts, as SQL has them, and lengths
 * @param {number} utid
 * @returns {Entry[]}
 */
export function timesIn({ trace }, text, utid) {
  return pairsOf(text).map(([ts, dur]) => {
    const from = Number(BigInt(ts.split('.')[0]) - BigInt(trace.manifest.origin));
    return { from, to: from + Number(dur), measure: Number(dur), utid };
  });
}

/**
 * The states of some threads in the analysed window, each with its part inside.
 * @param {Session} session
 * @param {number[]} utids
 * @param {(kind: import('../trace/states.js').Kind) => boolean} isWanted
 * @returns {Entry[]}
 */
export function statesOf({ trace: { states, manifest: { window } } }, utids, isWanted) {
  return utids.flatMap((utid) => [...states.threadLane(utid).between(window.from, window.to)]
    .filter((id) => isWanted(states.kindOf(id))).flatMap((id) => {
      const from = Math.max(states.ts[id], window.from);
      const to = Math.min(states.end[id], window.to);
      return to > from ? { from, to, measure: to - from, utid, name: states.kindOf(id).name } : [];
    }));
}

/** Finds the occurrences of findings. */
export class Occurrences {
  /** @type {Map<string, number[]> | undefined} the numbers of slices' names, by family */
  #families;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
  }

  /**
   * The threads of the analysed process that a detector groups with one.
   * @param {number} utid
   */
  #pool(utid) {
    const { threads, manifest: { main_utid: main } } = this.session.trace;
    const { name, process } = threads[utid];
    return utid === main || !process ? [utid] : threads.filter((other) => other.utid !== main
      && other.process === process && family(other.name) === family(name)).map((each) => each.utid);
  }

  /**
   * The analysed process's slices of a name or a family.
   * @param {string} name
   * @param {number[] | undefined} utids
   */
  #named(name, utids) {
    const { tree, trace } = this.session;
    const { slices, columns, manifest: { window } } = trace;
    if (!this.#families) {
      const families = this.#families = new Map();
      columns.texts.forEach((text, number) => {
        if (slices.named(number).length) entry(families, family(text), () => []).push(number);
      });
    }
    const last = lowerBound(slices.ts, window.to + 1);
    return (this.#families.get(family(name)) ?? [])
      .filter((number) => name.includes('#') || columns.text(number) === name)
      .flatMap((number) => [...slices.named(number)])
      .filter((id) => id < last && slices.end[id] >= window.from && (utids
        ? utids.includes(trace.utidOf(id))
        : tree.sliceRows.get(slices.track[id])?.parent === tree.focus));
  }

  /**
   * @param {number} slice
   * @param {boolean} isSelf whether its measure is its self time
   * @returns {Entry}
   */
  #ofSlice(slice, isSelf) {
    const { trace } = this.session;
    const { slices, manifest: { window } } = trace;
    const [from, to] = [slices.ts[slice], slices.end[slice]];
    /** @param {number} id */
    const inside = (id) => Math.max(0,
      Math.min(slices.end[id], window.to) - Math.max(slices.ts[id], window.from));
    const isCut = from < window.from || to > window.to;
    const measure = !isSelf ? inside(slice) : !isCut ? slices.selfTime(slice)
      : [...slices.children(slice)].reduce((rest, id) => rest - inside(id), inside(slice));
    return { slice, from, to, measure, utid: trace.utidOf(slice) };
  }

  /**
   * Those that the detector lists, else those that are like its worst.
   * @param {Finding} finding
   * @param {boolean} isOnAnyThread
   * @returns {Entry[]}
   */
  of({ worst, location, self_ms: self }, isOnAnyThread) {
    const { session } = this;
    const { trace, tree } = session;
    const { slices, states, manifest: { window } } = trace;
    if (!worst) return [];
    const { slice, from, to, utid = -1, all } = worst;
    const isSelf = self !== undefined;
    if (from !== undefined && to !== undefined) {
      if (all) return timesIn(session, all, utid);
      const state = utid in trace.threads ? states.at(utid, from) : undefined;
      if (state === undefined || states.end[state] < to) {
        return [{ from, to, measure: to - from, utid: utid in trace.threads ? utid : -1 }];
      }
      return statesOf(session, this.#pool(utid), ({ name }) => name === states.kindOf(state).name);
    }
    if (all) {
      return pairsOf(all).filter(([id]) => id in slices.ts)
        .map(([id, ns]) => ({ ...this.#ofSlice(Number(id), false), measure: Number(ns) }));
    }
    const isKnown = slice !== undefined && slice in slices.ts;
    const thread = isKnown && !isOnAnyThread ? trace.utidOf(slice) : -1;
    const ids = this.#named(location, thread < 0 ? undefined : this.#pool(thread));
    if (isKnown && !ids.includes(slice)) ids.push(slice);
    if (ids.length) return ids.map((id) => this.#ofSlice(id, isSelf));
    const row = [...tree.threadRows.values()].find(({ title, parent }) => parent === tree.focus
      && (title === location || family(title) === location));
    return [{ ...window, measure: window.to - window.from, utid: row?.utid ?? -1 }];
  }
}
