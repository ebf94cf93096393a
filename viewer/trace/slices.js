// Slices, with the ids that they have in SQL, and the flows between them.
import { entry, groupBy, lastAtMost } from '../base/arrays.js';
import { Lane } from './lane.js';
/** @import { Columns } from './columns.js' */

export class Slices {
  /** @type {Map<number, (depth: number) => Uint32Array>} by track; positions among its slices */
  #depths = new Map();
  /** @type {Map<number, Lane[]>} */
  #lanes = new Map();
  /** @type {((name: number) => Uint32Array) | undefined} */
  #byName;
  /** @type {Float64Array | undefined} */
  #selfTimes;

  /**
   * @param {Columns} columns
   * @param {number} traceEnd where a slice that never ended is drawn to
   */
  constructor(columns, traceEnd) {
    this.columns = columns;
    this.ts = columns.numbers('slice.ts');
    this.end = columns.numbers('slice.dur');
    this.name = columns.integers('slice.name');
    this.category = columns.integers('slice.category');
    this.track = columns.integers('slice.track_id');
    this.depth = columns.integers('slice.depth');
    this.count = this.ts.length;
    this.isUnfinished = new Uint8Array(this.count);
    this.parent = new Int32Array(this.count);
    /** @type {number[][]} by track: its latest slice at each depth */
    this.stacks = columns.strings('tracks.type').map(() => []);
    this.#link(traceEnd);
    this.onTrack = groupBy(this.track);

    this.flowOut = columns.integers('flow.slice_out');
    this.flowIn = columns.integers('flow.slice_in');

    /** @type {Map<number, {type: string, tag: string}>} of the actual frames */
    this.jank = new Map();
    const types = columns.strings('frame.jank_type');
    const tags = columns.strings('frame.jank_tag');
    columns.integers('frame.slice_id').forEach((id, frame) => {
      this.jank.set(id, { type: types[frame], tag: tags[frame] });
    });
  }

  /**
   * Turns durations into ends, and finds the parents.
   * @param {number} traceEnd
   */
  #link(traceEnd) {
    const { ts, end, depth, track, parent, stacks } = this;
    for (let id = 0; id < this.count; id++) {
      if (end[id] < 0) this.isUnfinished[id] = 1;
      end[id] = end[id] < 0 ? Math.max(traceEnd, ts[id]) : ts[id] + end[id];
      const stack = stacks[track[id]];
      parent[id] = depth[id] > 0 ? stack[depth[id] - 1] ?? -1 : -1;
      stack[depth[id]] = id;
    }
  }

  /** @param {number} id */
  nameOf(id) {
    return this.columns.text(this.name[id]) || '(unnamed)';
  }

  /** @param {number} track */
  laneCount(track) {
    return this.stacks[track].length;
  }

  /**
   * Indexed when it is first asked for.
   * @param {number} track
   * @param {number} depth
   */
  lane(track, depth) {
    const lanes = entry(this.#lanes, track, () => []);
    if (!lanes[depth]) {
      const ids = this.onTrack(track);
      const atDepth = entry(this.#depths, track,
        () => groupBy(new Int32Array(ids).map((id) => this.depth[id])));
      lanes[depth] = new Lane(atDepth(depth).map((position) => ids[position]), this);
    }
    return lanes[depth];
  }

  /** @param {number} id */
  children(id) {
    const lane = this.lane(this.track[id], this.depth[id] + 1);
    return lane.between(this.ts[id], this.end[id]).filter((child) => this.parent[child] === id);
  }

  /** @param {number} id */
  selfTime(id) {
    if (!this.#selfTimes) {
      const { ts, end, parent } = this;
      this.#selfTimes = new Float64Array(this.count);
      for (let each = 0; each < this.count; each++) {
        const around = parent[each];
        this.#selfTimes[each] = end[each] - ts[each];
        if (around < 0) continue;
        this.#selfTimes[around] -= Math.max(Math.min(end[each], end[around]) - ts[each], 0);
      }
    }
    return Math.max(this.#selfTimes[id], 0);
  }

  /** @param {number} name the number of a text */
  named(name) {
    this.#byName ??= groupBy(this.name);
    return this.#byName(name);
  }

  /**
   * The innermost slice that is open at a time, or -1.
   * @param {number | undefined} track
   * @param {number} time
   */
  deepestAt(track, time) {
    const ids = track === undefined ? [] : this.onTrack(track);
    let id = ids[lastAtMost(ids, lastAtMost(this.ts, time))] ?? -1;
    while (id >= 0 && this.end[id] <= time) id = this.parent[id];
    return id;
  }

  /**
   * The flows that lead to a slice or away from it.
   * @param {number} id
   */
  flowsOf(id) {
    const flows = [];
    for (let flow = 0; flow < this.flowOut.length; flow++) {
      if (this.flowOut[flow] === id || this.flowIn[flow] === id) flows.push(flow);
    }
    return flows;
  }
}
