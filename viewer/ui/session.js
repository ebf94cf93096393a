// What the reader is looking at. The parts of the page change it, and listen to it, and otherwise
// know little of each other.
import { Tree } from '../draw/tree.js';
/** @import { Finding, Span } from '../base/documents.js' */
/** @import { Item, Row } from '../draw/rows.js' */
/** @import { Trace } from '../trace/trace.js' */

/** @typedef {{kind: 'range', from: number, to: number, rows: Row[]}} Range */
/** @typedef {Item | Range} Selection */

/**
 * `rows` is folding and pinning; `paint` is anything else that is drawn; `reveal` asks that the
 * selection be scrolled to.
 * @typedef {'view' | 'selection' | 'rows' | 'scroll' | 'paint' | 'reveal'} Change
 */

/** In nanoseconds. */
const NARROWEST_VIEW = 20;
const INSTANT_VIEW = 1e6;

/** The room on either side of what is fitted, as a share of its length. */
const MARGIN = 0.12;

export class Session {
  /** @type {Selection | undefined} */
  selection;
  /** @type {Finding | undefined} the one that led to the selection */
  finding;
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
    this.fit({ from: 0, to: this.trace.end });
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
   * @param {Selection | undefined} selection
   * @param {Finding} [finding]
   */
  select(selection, finding) {
    this.selection = selection;
    this.finding = finding;
    this.tell('selection');
  }

  /**
   * Selects something and brings it into sight, zooming only if it would be too small to see.
   * @param {Selection | undefined} selection
   * @param {Finding} [finding]
   */
  goTo(selection, finding) {
    if (!selection) return;
    const { from, to } = selection;
    if (to > from && to - from < this.span / 500) {
      this.fit(selection, 10);
    } else if (to < this.view.from || from > this.view.to) {
      const start = from - Math.max(this.span - (to - from), this.span / 5) / 2;
      this.show(start, start + this.span);
    }
    this.select(selection, finding);
    this.reveal();
  }

  /** Opens the rows that hide the selection, and scrolls to it. */
  reveal() {
    const { selection } = this;
    const row = selection && selectedRow(selection);
    if (!row) return;
    if (selection.kind === 'slice') row.isOpen = true;
    if (row.parent && !this.pinned.has(row)) row.parent.isOpen = true;
    this.tell('rows');
    this.tell('reveal');
  }

  /** @param {Row} row */
  fold(row) {
    row.isOpen = !row.isOpen;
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
