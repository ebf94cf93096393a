// What the reader is looking at. The parts of the page change it, and listen to it, and otherwise
// know little of each other.
import { Chain } from '../draw/chain.js';
import { SliceRow, ThreadRow } from '../draw/slice-rows.js';
import { Tree } from '../draw/tree.js';
/** @import { Span } from '../base/documents.js' */
/** @import { Item, Row } from '../draw/rows.js' */
/** @import { Trace } from '../trace/trace.js' */
/** @import { Question } from '../trace/why.js' */
/** @import { List } from './lists.js' */

/** @typedef {{kind: 'range', from: number, to: number, rows: Row[]}} Range */
/** @typedef {Item | Range} Selection */

/**
 * `rows` is folding, pinning and gathering; `paint` is anything else that is drawn; `reveal` asks
 * that the selection be scrolled to, and `chain` the gathered rows; `jump` comes before a move that
 * Back undoes; `panel` is the choice of a tab.
 * @typedef {'view' | 'selection' | 'rows' | 'scroll' | 'paint' | 'reveal' | 'chain' | 'jump'
 *   | 'panel'} Change
 */

/** In nanoseconds. */
const NARROWEST_VIEW = 20;
const INSTANT_VIEW = 1e6;

/** The room on either side of what is fitted, as a share of its length. */
const MARGIN = 0.12;
const CHAIN_MARGIN = 0.04;

export class Session {
  /** @type {Selection | undefined} */
  selection;
  /** @type {Chain | undefined} */
  chain;
  /** Why the latest question has no answer. */
  failure = '';
  /** @type {List | undefined} the one that next and previous step through */
  list;
  /** The title of the panel's tab. */
  tab = '';
  /** @type {Span[]} */
  marks = [];
  /** @type {Set<Row>} */
  pinned = new Set();
  #changes = new EventTarget();

  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
    this.tree = new Tree(trace);
    this.view = { from: 0, to: trace.end };
  }

  /**
   * @param {Change[]} changes
   * @param {() => void} listener
   */
  on(changes, listener) {
    for (const change of changes) this.#changes.addEventListener(change, listener);
  }

  /** @param {Change} change */
  tell(change) {
    this.#changes.dispatchEvent(new Event(change));
  }

  get span() {
    return this.view.to - this.view.from;
  }

  /** @param {number} span */
  #limit(span) {
    // Far into a long trace, a number cannot tell fractions of a nanosecond apart.
    const least = Math.max(NARROWEST_VIEW, this.view.to / 2 ** 42);
    return Math.min(Math.max(span, least), this.trace.end * 1.02 + NARROWEST_VIEW);
  }

  /**
   * Keeps the view within the trace, but for a sliver on each side.
   * @param {number} from
   * @param {number} to
   */
  show(from, to) {
    const span = this.#limit(to - from);
    const sliver = span / 100;
    const centred = (from + to - span) / 2;
    const start = Math.max(Math.min(centred, this.trace.end + sliver - span), -sliver);
    this.view = { from: start, to: start + span };
    this.tell('view');
  }

  showAll() {
    this.jump({ from: 0, to: this.trace.end });
  }

  /** @param {Span} span */
  fit({ from, to }, margin = MARGIN) {
    const room = to > from ? (to - from) * margin : Math.min(INSTANT_VIEW, this.span) / 2;
    this.show(from - room, to + room);
  }

  /**
   * @param {number} factor above 1 zooms out
   * @param {number} anchor the share of the view's width that stays where it is
   */
  zoom(factor, anchor) {
    const span = this.#limit(this.span * factor);
    const from = this.view.from + (this.span - span) * anchor;
    this.show(from, from + span);
  }

  /** @param {number} views how far, in widths of the view */
  pan(views) {
    this.show(this.view.from + views * this.span, this.view.to + views * this.span);
  }

  /**
   * A move that Back undoes.
   * @param {Span} span
   */
  jump(span, margin = MARGIN) {
    this.tell('jump');
    this.fit(span, margin);
  }

  /** Fits the selection, else the answer, else the whole trace. */
  fitSelection() {
    const { selection, chain } = this;
    if (selection && this.showFrame(selection)) return;
    this.jump(selection ?? chain?.span ?? { from: 0, to: this.trace.end });
    if (selection) this.reveal();
    else if (chain) this.tell('chain');
  }

  /** @param {Selection | undefined} selection */
  select(selection) {
    this.selection = selection;
    // A range keeps the tab of the one before, and a list stays in front while it is in use.
    const keepsTab = selection?.kind === 'range' ? this.tab !== 'Causes' : this.tab === 'List';
    if (!keepsTab) this.tab = '';
    this.tell('selection');
  }

  /**
   * Selects something and brings it into sight, zooming only if it would be too small to see.
   * @param {Selection | undefined} selection
   */
  goTo(selection, isJump = true) {
    if (!selection || this.showFrame(selection, isJump)) return;
    const { from, to } = selection;
    if (isJump) this.tell('jump');
    if (to > from && to - from < this.span / 500) {
      this.fit(selection, 10);
    } else if (to < this.view.from || from > this.view.to) {
      const start = from - Math.max(this.span - (to - from), this.span / 5) / 2;
      this.show(start, start + this.span);
    }
    this.select(selection);
    this.reveal();
  }

  /**
   * If the selection is a frame, shows all of it on the threads that made it, and returns true.
   * @param {Selection} selection
   */
  showFrame(selection, isJump = true) {
    const frame = this.tree.frameOf(selection);
    const question = frame !== undefined && this.questionOf(selection);
    if (!question) return false;
    if (isJump) this.tell('jump');
    this.selection = this.tree.frameItem(frame) ?? selection;
    this.explain(question, false);
    return true;
  }

  /**
   * What "Why?" asks of a selection, if it took time on some thread.
   * @param {Selection} selection
   * @returns {Question | undefined}
   */
  questionOf(selection) {
    const { episodes, frames, states, slices, tracks, manifest } = this.trace;
    const { from, to } = selection;
    /** @type {(utid: number | undefined) => Question | undefined} */
    const onThread = (utid) => (utid === undefined || utid < 0 || to <= from ? undefined
      : { kind: 'range', ids: [utid, from, to] });
    if (selection.kind === 'range') {
      const [first] = selection.rows;
      const own = [...selection.rows, ...first.children].find((row) => row instanceof ThreadRow);
      return onThread(own?.utid ?? manifest.main_utid);
    }
    const { kind, id } = selection;
    const frame = this.tree.frameOf(selection);
    const isMiss = kind === 'block' && this.trace.blocks.cause[id] > 0;
    const episode = frame !== undefined ? frames.episodes.get(frames.slice[frame]) : isMiss
      && episodes.find((each) => each.kind === 'missed_block' && each.from < to && each.to > from);
    if (episode) return { kind: 'episode', ids: [episode.id] };
    if (kind === 'state' || kind === 'run') return onThread(states.utid[id]);
    const { utid = -1, upid = -1 } = kind === 'slice' ? tracks[slices.track[id]] : {};
    return to > from && Math.max(utid, upid) >= 0 ? { kind: 'slice', ids: [id] } : undefined;
  }

  /**
   * Gathers the chain of the answer, or with no question puts its rows back.
   * @param {Question | undefined} question
   */
  ask(question, isBrief = true) {
    for (const row of this.chain?.rows ?? []) {
      if (row instanceof SliceRow) row.gatheredLanes = undefined;
    }
    this.failure = '';
    this.chain = undefined;
    try {
      if (question) this.chain = new Chain(this.trace.why.ask(question, isBrief), this.tree);
    } catch (error) {
      this.failure = error instanceof Error ? error.message : String(error);
    }
    this.tree.pathRow.answer = this.chain?.answer;
    this.tell('selection');
    this.tell('rows');
  }

  /**
   * Asks, and shows the answer.
   * @param {Question} question
   */
  explain(question, isJump = true) {
    if (isJump) this.tell('jump');
    if (this.tab !== 'List') this.tab = 'Causes';
    this.ask(question);
    if (this.chain) this.fit(this.chain.span, CHAIN_MARGIN);
    this.tell('chain');
  }

  /** Opens the flame graph of the whole trace: of the analysed process, if it has samples. */
  showSamples() {
    const { tree: { focus, root }, trace: { samples, end } } = this;
    const isSampled = focus?.children
      .some((row) => row instanceof ThreadRow && samples.onThread(row.utid).length);
    this.ask(undefined);
    this.tab = 'Flame graph';
    this.select({ kind: 'range', from: 0, to: end, rows: [focus && isSampled ? focus : root] });
  }

  /** Takes away the selection, or with none the answer and the list. */
  dismiss(isAll = !this.selection) {
    if (isAll && (this.chain || this.list)) this.tell('jump');
    if (isAll) {
      this.list = undefined;
      this.ask(undefined);
    }
    this.select(undefined);
  }

  /** Opens the rows that hide the selection, and scrolls to it. */
  reveal() {
    const { selection } = this;
    const row = selection && selectedRow(selection);
    if (!row) return;
    const isGathered = this.chain?.rows.includes(row);
    if (selection.kind === 'slice' && selection.top + selection.height > row.height) {
      if (isGathered) this.chain?.unfolded.add(row);
      else row.isOpen = true;
    }
    if (row.parent && !this.pinned.has(row) && !isGathered) row.parent.isOpen = true;
    this.tell('rows');
    this.tell('reveal');
  }

  /** @param {Row} row */
  fold(row) {
    const isGathered = row instanceof SliceRow && row.gatheredLanes !== undefined;
    if (!isGathered) row.isOpen = !row.isOpen;
    else if (!this.chain?.unfolded.delete(row)) this.chain?.unfolded.add(row);
    this.tell('rows');
  }

  /** @param {Row} row */
  pin(row) {
    if (!this.pinned.delete(row)) this.pinned.add(row);
    this.tell('rows');
  }

  /** Marks the selection, or takes its mark away. With no selection it takes all away. */
  mark() {
    const { selection, marks } = this;
    this.marks = marks.filter(({ from, to }) => selection
      && (from !== selection.from || to !== selection.to));
    if (selection && this.marks.length === marks.length) {
      this.marks.push({ from: selection.from, to: selection.to });
    }
    this.tell('paint');
  }
}

/**
 * The row that a selection is on, if it is on just one.
 * @param {Selection} selection
 */
export function selectedRow(selection) {
  if (selection.kind !== 'range') return selection.row;
  return selection.rows.length === 1 && selection.rows[0].parent ? selection.rows[0] : undefined;
}
