// What is drawn over the rows: lost ranges, marks, the selection, and arrows.
import { lowerBound } from '../base/arrays.js';
import { drawChain } from './chain-overlay.js';
/** @import { Span } from '../base/documents.js' */
/** @import { Item } from '../draw/rows.js' */
/** @import { Surface } from '../draw/surface.js' */
/** @import { Layout } from './layout.js' */
/** @import { Range, Session } from './session.js' */

/** With more flows than this in view, only the selection's are drawn. */
const MOST_ARROWS = 60;

/** Coordinates are held within this many pixels of the canvas, which keeps paths cheap. */
const FAR = 4000;

export class Overlay {
  /** @type {number[]} the selection's */
  #flows = [];

  /**
   * @param {Session} session
   * @param {Layout} layout
   * @param {Surface} surface
   */
  constructor(session, layout, surface) {
    this.session = session;
    this.layout = layout;
    this.surface = surface;
    const { slices } = session.trace;
    /** The slices that flows lead to, in order of time, each with one that leads to it. */
    this.arrivals = slices.flowIn.slice().sort();
    this.origins = new Int32Array(slices.flowIn.length && slices.count);
    slices.flowIn.forEach((arrival, flow) => {
      this.origins[arrival] = slices.flowOut[flow];
    });
    session.on(['selection'], () => {
      const { selection } = session;
      this.#flows = selection?.kind === 'slice' ? slices.flowsOf(selection.id) : [];
    });
  }

  draw() {
    const { selection, marks, trace, chain } = this.session;
    for (const lost of trace.lostSpans) this.#drawLoss(lost);
    if (chain) {
      const { ink } = this.surface;
      ink.save();
      ink.beginPath();
      ink.rect(0, this.layout.pinnedHeight, FAR, FAR);
      ink.clip();
      drawChain(chain, trace, this.layout, this.surface);
      ink.restore();
      if (chain.frame !== undefined) this.#outline(this.session.tree.frameItem(chain.frame));
    }
    this.#drawFlowsInView();
    if (selection?.kind === 'range') this.#drawRange(selection);
    else if (selection) this.#drawItem(selection);
    for (const mark of marks) this.#drawEdges(mark, 'mark');
  }

  /** @param {number} time */
  #x(time) {
    const { from, scale, ratio } = this.surface;
    return Math.max(-FAR, Math.min(((time - from) * scale) / ratio, 2 * FAR));
  }

  /**
   * @param {Span} span
   * @param {string} color
   */
  #shade({ from, to }, color, y = 0, height = this.layout.height) {
    const { ink, palette } = this.surface;
    ink.fillStyle = palette.css(color);
    ink.fillRect(this.#x(from), y, Math.max(this.#x(to) - this.#x(from), 1), height);
  }

  /**
   * @param {Span} span
   * @param {string} color
   */
  #drawEdges({ from, to }, color) {
    for (const edge of [from, to]) this.#shade({ from: edge, to: edge }, color);
  }

  /** @param {Span} span */
  #drawLoss(span) {
    this.#shade(span, 'lost');
    this.#drawEdges(span, 'bad');
  }

  /** @param {Range} range */
  #drawRange(range) {
    const { layout, session } = this;
    const rows = new Set(range.rows);
    if (rows.has(session.tree.root)) this.#shade(range, 'range');
    for (const { row, y, height } of [...layout.pinned, ...layout.scrolling()]) {
      const top = session.pinned.has(row) ? y : Math.max(y, layout.pinnedHeight);
      if (rows.has(row)) this.#shade(range, 'range', top, y + height - top);
    }
    this.#drawEdges(range, 'accent');
  }

  /** @param {Item} item */
  #drawItem(item) {
    const { tree, trace: { slices, states } } = this.session;
    const { kind, id } = item;
    this.#outline(item);
    const { frames } = this.session.trace;
    const frame = tree.frameOf(item);
    for (const part of frame === undefined ? [] : [frames.ui[frame], frames.render[frame]]) {
      this.#outline(tree.item('slice', part));
    }
    if (kind === 'run' || kind === 'state') {
      this.#outline(tree.item(kind === 'run' ? 'state' : 'run', id));
      const wakeup = states.wakeupOf(id);
      if (wakeup !== undefined) this.#drawWakeup(wakeup);
    }
    const flows = this.#flows.slice(0, MOST_ARROWS);
    for (const flow of flows) this.#drawFlow(slices.flowOut[flow], slices.flowIn[flow], true);
  }

  /** @param {Item | undefined} item */
  #outline(item) {
    if (!item) return;
    const { ink, palette } = this.surface;
    const { y, height, isShown } = this.layout.boxOf(item);
    const isCovered = y < this.layout.pinnedHeight && !this.session.pinned.has(item.row);
    if (!isShown || isCovered) return;
    const left = Math.round(this.#x(item.from));
    ink.strokeStyle = palette.css('text');
    ink.lineWidth = 2;
    ink.strokeRect(left - 1, y, Math.max(Math.round(this.#x(item.to)) - left, 2) + 1, height);
  }

  /** @param {number} wakeup */
  #drawWakeup(wakeup) {
    const { tree, trace: { states } } = this.session;
    const time = states.ts[wakeup];
    const waker = tree.item('state', states.at(states.waker[wakeup], time) ?? -1);
    const woken = tree.item('state', wakeup);
    if (waker && woken && !states.kindOf(wakeup).isWokenByInterrupt) {
      this.#drawArrow(waker, time, woken, true);
    }
  }

  #drawFlowsInView() {
    const { view, trace: { slices } } = this.session;
    const first = lowerBound(this.arrivals, lowerBound(slices.ts, view.from));
    const end = lowerBound(this.arrivals, lowerBound(slices.ts, view.to));
    if (end - first > MOST_ARROWS) return;
    for (const arrival of this.arrivals.subarray(first, end)) {
      this.#drawFlow(this.origins[arrival], arrival, false);
    }
  }

  /**
   * @param {number} origin
   * @param {number} arrival
   * @param {boolean} isSelected
   */
  #drawFlow(origin, arrival, isSelected) {
    const ends = [origin, arrival].flatMap((id) => this.session.tree.item('slice', id) ?? []);
    const isInSight = ends.map((end) => this.layout.boxOf(end))
      .every(({ y, isShown }) => isShown && y >= 0 && y < this.layout.height);
    // A chain has arrows of its own.
    const isGathered = ends.some(({ row }) => this.session.chain?.rows.includes(row));
    if (ends.length < 2 || !(isSelected || (isInSight && !isGathered))) return;
    const [from, to] = ends;
    this.#drawArrow(from, to.from >= from.to ? from.to : from.from, to, isSelected);
  }

  /**
   * From a time on one item to the start of another.
   * @param {Item} from
   * @param {number} time
   * @param {Item} to
   * @param {boolean} isStrong
   */
  #drawArrow(from, time, to, isStrong) {
    const { ink, palette } = this.surface;
    const [y0, y1] = [from, to].map((item) => this.layout.boxOf(item))
      .map(({ y, height }) => Math.max(-FAR, Math.min(y + height / 2, FAR)));
    const [x0, x1] = [this.#x(time), this.#x(to.from)];
    const bend = Math.max((x1 - x0) / 2, 24);
    ink.strokeStyle = ink.fillStyle = palette.css(isStrong ? 'accent' : 'quiet');
    ink.lineWidth = isStrong ? 1.75 : 1;
    ink.beginPath();
    ink.moveTo(x0, y0);
    ink.bezierCurveTo(x0 + bend, y0, x1 - bend - 6, y1, x1 - 6, y1);
    ink.stroke();
    ink.beginPath();
    ink.moveTo(x1, y1);
    ink.lineTo(x1 - 7, y1 - 4);
    ink.lineTo(x1 - 7, y1 + 4);
    ink.moveTo(x0, y0);
    ink.arc(x0, y0, 2.5, 0, 2 * Math.PI);
    ink.fill();
  }
}
