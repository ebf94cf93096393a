// Intervals that follow one another, indexed so that drawing them costs by the pixel column and
// not by their number.
//
// A segment tree finds the one to show of any run of them. For a lane of many thousands that is
// still slow, since each column reaches into other memory. So such a lane also has coarser levels:
// of the intervals that are shorter than a level's grain, it keeps one for each grain of time.
import { Extremes, lastAtMost, lowerBound } from '../base/arrays.js';

/** @typedef {{ts: Float64Array, end: Float64Array}} Intervals */

/**
 * @typedef {object} Visitor
 * @property {(id: number, from: number, to: number) => void} wide an interval of a cell or more
 * @property {(id: number, cell: number, cover: number) => void} narrow the weightiest of those that
 *   begin in a cell, and the share of the cell that they fill together
 */

/** Fewer intervals than this need no coarser level. */
const FEW = 2000;

/** A level serves cells that are at least this many of its grains wide. */
const GRAINS_PER_CELL = 2;

class Level {
  count = 0;

  /**
   * @param {number} capacity
   * @param {number} grain
   */
  constructor(capacity, grain) {
    this.grain = grain;
    this.ids = new Uint32Array(capacity);
    this.starts = new Float64Array(capacity);
    this.ends = new Float64Array(capacity);
    this.weights = new Float32Array(capacity);
    this.weightiest = new Extremes(this.weights);
    /** The summed length of all that the intervals before each position stand for. */
    this.covered = new Float64Array(capacity + 1);
  }

  /**
   * @param {number} id
   * @param {number} start
   * @param {number} end
   * @param {number} weight
   * @param {number} covered up to its end
   */
  add(id, start, end, weight, covered) {
    const i = this.count++;
    this.ids[i] = id;
    this.starts[i] = start;
    this.ends[i] = end;
    this.weights[i] = weight;
    this.covered[i + 1] = covered;
  }

  /** @param {number} grain */
  coarsen(grain) {
    const { ids, starts, ends, weights, covered, count } = this;
    const kept = new Uint32Array(count);
    const stops = new Uint32Array(count);
    let size = 0;
    for (let i = 0; i < count; size++) {
      const isShort = ends[i] - starts[i] < grain;
      const limit = isShort ? (Math.floor(starts[i] / grain) + 1) * grain : -Infinity;
      let best = i;
      while (++i < count && starts[i] < limit && ends[i] - starts[i] < grain) {
        if (weights[i] > weights[best]) best = i;
      }
      kept[size] = best;
      stops[size] = i;
    }
    const level = new Level(size, grain);
    for (let i = 0; i < size; i++) {
      const best = kept[i];
      level.add(ids[best], starts[best], ends[best], weights[best], covered[stops[i]]);
    }
    return level;
  }

  /** @param {number} time */
  firstReaching(time) {
    const next = lowerBound(this.starts, time);
    return next > 0 && this.ends[next - 1] >= time ? next - 1 : next;
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {number} cellTime
   * @param {Visitor} visitor
   */
  visit(from, to, cellTime, visitor) {
    const { ids, starts, ends, covered, weightiest } = this;
    for (let i = this.firstReaching(from); i < ids.length && starts[i] <= to;) {
      if (ends[i] - starts[i] >= cellTime) {
        visitor.wide(ids[i], starts[i], ends[i]);
        i++;
        continue;
      }
      const cell = Math.max(Math.floor((starts[i] - from) / cellTime), 0);
      let next = lowerBound(starts, from + (cell + 1) * cellTime, i + 1);
      if (ends[next - 1] - starts[next - 1] >= cellTime) next--;
      const cover = (covered[next] - covered[i]) / cellTime;
      visitor.narrow(ids[weightiest.within(i, next)], cell, cover);
      i = next;
    }
  }
}

export class Lane {
  #whole;
  /** @type {Level[] | undefined} the coarsest first; made when the lane is first drawn */
  #levels;

  /**
   * @param {Uint32Array} ids ascending, and so in order of time
   * @param {Intervals} intervals by id
   * @param {(id: number) => number} [weigh] which to show of several in one cell; by default the
   *   longest. One that weighs less than 0 covers nothing.
   */
  constructor(ids, { ts, end }, weigh) {
    this.#whole = new Level(ids.length, 0);
    this.ids = this.#whole.ids;
    for (let i = 0, covered = 0; i < ids.length; i++) {
      const id = ids[i];
      const weight = weigh ? weigh(id) : end[id] - ts[id];
      if (weight > 0) covered += end[id] - ts[id];
      this.#whole.add(id, ts[id], end[id], weight, covered);
    }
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

  #makeLevels() {
    const { starts, count } = this.#whole;
    const span = starts[count - 1] - starts[0] + 1;
    const levels = [this.#whole];
    for (let grain = (4 * span) / count; levels[0].count > FEW && grain < span; grain *= 2) {
      levels.unshift(levels[0].coarsen(grain));
    }
    return levels;
  }

  /**
   * Visits what lies in a range, with at most two calls for each cell.
   * @param {number} from
   * @param {number} to
   * @param {number} cellTime
   * @param {Visitor} visitor
   */
  visit(from, to, cellTime, visitor) {
    this.#levels ??= this.#makeLevels();
    this.#levels.find(({ grain }) => grain * GRAINS_PER_CELL <= cellTime)
      ?.visit(from, to, cellTime, visitor);
  }

  /**
   * The id that a pointer means: what is drawn under it, else something near it; or -1.
   * @param {number} time
   * @param {number} pixelTime
   */
  pick(time, pixelTime) {
    const whole = this.#whole;
    for (const reach of [pixelTime / 2, 3 * pixelTime]) {
      const first = whole.firstReaching(time - reach);
      const end = lastAtMost(whole.starts, time + reach) + 1;
      if (first < end) return this.ids[whole.weightiest.within(first, end)];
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
    const whole = this.#whole;
    return this.ids.subarray(whole.firstReaching(from), lastAtMost(whole.starts, to) + 1);
  }
}
