// Intervals that follow one another, indexed so that drawing them costs by the pixel column and
// not by their number.
import { Extremes, lastAtMost, lowerBound } from '../base/arrays.js';

/** @typedef {{ts: Float64Array, end: Float64Array}} Intervals */

/**
 * @typedef {object} Visitor
 * @property {(id: number, from: number, to: number) => void} wide an interval of a cell or more
 * @property {(id: number, cell: number, cover: number) => void} narrow the weightiest of those that
 *   begin in a cell, and the share of the cell that they fill together
 */

export class Lane {
  /**
   * @param {Uint32Array} ids in order of time
   * @param {Intervals} intervals by id
   * @param {(id: number) => number} [weigh] which to show of several in one cell; by default the
   *   longest. One that weighs less than 0 covers nothing.
   */
  constructor(ids, { ts, end }, weigh) {
    this.ids = ids;
    this.starts = new Float64Array(ids.length);
    this.ends = new Float64Array(ids.length);
    /** The summed length of the intervals before each position. */
    this.covered = new Float64Array(ids.length + 1);
    const weights = new Float32Array(ids.length);
    for (let i = 0; i < ids.length; i++) {
      this.starts[i] = ts[ids[i]];
      this.ends[i] = end[ids[i]];
      const length = this.ends[i] - this.starts[i];
      weights[i] = weigh ? weigh(ids[i]) : length;
      this.covered[i + 1] = this.covered[i] + (weights[i] < 0 ? 0 : length);
    }
    this.weightiest = new Extremes(weights);
  }

  /**
   * The time that any of some intervals covers. The lane's ids mean nothing.
   * @param {Uint32Array} ids in order of time; they may overlap
   * @param {Intervals} intervals
   */
  static union(ids, intervals) {
    const ts = new Float64Array(ids.length);
    const end = new Float64Array(ids.length);
    let last = -1;
    for (const id of ids) {
      if (last < 0 || intervals.ts[id] > end[last]) ts[++last] = intervals.ts[id];
      end[last] = Math.max(end[last], intervals.end[id]);
    }
    return new Lane(new Uint32Array(last + 1).map((_, i) => i), { ts, end });
  }

  /**
   * Visits what lies in a range, with at most two calls for each cell.
   * @param {number} from
   * @param {number} to
   * @param {number} cellTime
   * @param {Visitor} visitor
   */
  visit(from, to, cellTime, visitor) {
    const { ids, starts, ends, covered } = this;
    let i = this.#firstReaching(from);
    while (i < ids.length && starts[i] <= to) {
      if (ends[i] - starts[i] >= cellTime) {
        visitor.wide(ids[i], starts[i], ends[i]);
        i++;
        continue;
      }
      const cell = Math.max(Math.floor((starts[i] - from) / cellTime), 0);
      let next = lowerBound(starts, from + (cell + 1) * cellTime, i + 1);
      if (ends[next - 1] - starts[next - 1] >= cellTime) next--;
      const cover = (covered[next] - covered[i]) / cellTime;
      visitor.narrow(ids[this.weightiest.within(i, next)], cell, cover);
      i = next;
    }
  }

  /**
   * The id that a pointer means: what is drawn under it, else something near it; or -1.
   * @param {number} time
   * @param {number} pixelTime
   */
  pick(time, pixelTime) {
    for (const reach of [pixelTime / 2, 3 * pixelTime]) {
      const first = this.#firstReaching(time - reach);
      const end = lastAtMost(this.starts, time + reach) + 1;
      if (first < end) return this.ids[this.weightiest.within(first, end)];
    }
    return -1;
  }

  /**
   * The id that comes `step` places after one, if any does.
   * @param {number} id
   * @param {number} step
   * @returns {number | undefined}
   */
  neighbour(id, step) {
    return this.ids[lowerBound(this.ids, id) + step];
  }

  /**
   * The ids of the intervals that overlap or touch a range.
   * @param {number} from
   * @param {number} to
   */
  between(from, to) {
    return this.ids.subarray(this.#firstReaching(from), lastAtMost(this.starts, to) + 1);
  }

  /** @param {number} time */
  #firstReaching(time) {
    const next = lowerBound(this.starts, time);
    return next > 0 && this.ends[next - 1] >= time ? next - 1 : next;
  }
}
