// Rows of nested slices, of threads, and of CPUs.
import { lastAtMost } from '../base/arrays.js';
import { hueOf } from './palette.js';
import { PADDING, Row } from './rows.js';
/** @import { Scope } from '../trace/totals.js' */
/** @import { Thread, Trace, Track } from '../trace/trace.js' */
/** @import { Item } from './rows.js' */
/** @import { SliceStyle } from './slice-style.js' */
/** @import { Surface } from './surface.js' */

export const LANE = 17;
export const STATE_LANE = 14;
const SAMPLE_LANE = 11;

/** A gathered row's label has two lines. */
const LEAST_GATHERED = 34;

/** More lanes than this can be folded to one. */
const MOST_UNFOLDABLE = 2;

/** The slices of some tracks, one track under the other. */
export class SliceRow extends Row {
  /** The room for what a subclass draws above the slices. */
  header = 0;
  /** @type {number | undefined} how many lanes it shows while it is gathered under a path */
  gatheredLanes;

  /**
   * @param {string} title
   * @param {Trace} trace
   * @param {SliceStyle} style
   * @param {Track[]} tracks
   */
  constructor(title, trace, style, tracks) {
    super(title);
    this.trace = trace;
    this.style = style;
    this.tracks = tracks;
    /** @type {Map<number, number>} by track */
    this.firstLaneOf = new Map();
    this.laneCount = 0;
    for (const { id } of tracks) {
      this.firstLaneOf.set(id, this.laneCount);
      this.laneCount += trace.slices.laneCount(id);
    }
    this.firstLanes = [...this.firstLaneOf.values()];
    this.canFold = this.laneCount > MOST_UNFOLDABLE;
  }

  get shownLanes() {
    return Math.min(this.gatheredLanes ?? (this.isOpen ? Infinity : 1), this.laneCount);
  }

  /** @returns {number} */
  get height() {
    const least = this.gatheredLanes !== undefined && 'utid' in this ? LEAST_GATHERED : LANE + 3;
    return Math.max(2 * PADDING + this.header + LANE * this.shownLanes, least);
  }

  /**
   * How many lanes hold all that it has in a span, up to a limit.
   * @param {{from: number, to: number}} span
   * @param {number} most
   */
  lanesIn({ from, to }, most) {
    let count = Math.min(this.laneCount, most);
    while (count && !this.#lane(count - 1).lane.between(from, to).length) count--;
    return count;
  }

  /** @param {number} number counted from the row's first */
  #lane(number) {
    const position = lastAtMost(this.firstLanes, number);
    const { id, type } = this.tracks[position];
    return { type, lane: this.trace.slices.lane(id, number - this.firstLanes[position]) };
  }

  /**
   * @param {Surface} surface
   * @param {number} y
   */
  draw(surface, y) {
    const top = y + PADDING + this.header;
    const end = Math.min(Math.ceil((surface.bottom - top) / LANE), this.shownLanes);
    for (let at = Math.max(Math.floor((surface.top - top) / LANE), 0); at < end; at++) {
      const { type, lane } = this.#lane(at);
      surface.paintLane(lane, top + at * LANE, LANE - 1, this.style.of(surface.palette, type));
    }
  }

  /**
   * @param {number} time
   * @param {number} y
   * @param {number} pixelTime
   */
  pick(time, y, pixelTime) {
    const at = Math.floor((y - PADDING - this.header) / LANE);
    const id = at >= 0 && at < this.shownLanes ? this.#lane(at).lane.pick(time, pixelTime) : -1;
    return id < 0 ? undefined : this.sliceItem(id);
  }

  /**
   * @param {number} id
   * @returns {Item}
   */
  sliceItem(id) {
    const { ts, end, track, depth } = this.trace.slices;
    const lane = (this.firstLaneOf.get(track[id]) ?? 0) + depth[id];
    return {
      kind: 'slice', id, name: this.style.label(id), from: ts[id], to: end[id],
      row: this, top: PADDING + this.header + lane * LANE, height: LANE - 1,
    };
  }

  /** @param {Scope} scope */
  addTo(scope) {
    for (const { id } of this.tracks) scope.tracks.add(id);
  }
}

/** A thread's states, then its samples, then its slices. */
export class ThreadRow extends SliceRow {
  /**
   * @param {Thread} thread
   * @param {Trace} trace
   * @param {SliceStyle} style
   * @param {Track[]} tracks
   */
  constructor(thread, trace, style, tracks) {
    super(thread.name, trace, style, tracks);
    this.utid = thread.utid;
    this.remark = `${thread.tid}${thread.utid === trace.manifest.main_utid ? ' main' : ''}`;
    this.stateHeight = trace.states.onThread(this.utid).length ? STATE_LANE : 0;
    this.header = this.stateHeight + (trace.samples.onThread(this.utid).length ? SAMPLE_LANE : 0);
  }

  /**
   * @param {Surface} surface
   * @param {number} y
   */
  draw(surface, y) {
    const { states, samples } = this.trace;
    const { palette } = surface;
    const top = y + PADDING;
    if (this.stateHeight && surface.shows(top, STATE_LANE)) {
      surface.paintLane(states.threadLane(this.utid), top, STATE_LANE - 1, {
        color: (id) => palette.pixel(states.isAtRest(id) ? 'resting' : states.kindOf(id).part),
        label: (id) => (states.isAtRest(id) ? '' : states.kindOf(id).name),
      });
    }
    if (this.header > this.stateHeight && surface.shows(top, this.header)) {
      surface.paintLane(samples.lane(this.utid), top + this.stateHeight, SAMPLE_LANE - 1,
        { color: () => palette.pixel('sample'), isInstant: () => true });
    }
    super.draw(surface, y);
  }

  /**
   * @param {number} time
   * @param {number} y
   * @param {number} pixelTime
   */
  pick(time, y, pixelTime) {
    if (!this.header || y >= PADDING + this.header) return super.pick(time, y, pixelTime);
    const { states, samples } = this.trace;
    const isState = this.stateHeight && y < PADDING + this.stateHeight;
    const lane = isState ? states.threadLane(this.utid) : samples.lane(this.utid);
    const id = lane.pick(time, pixelTime);
    if (id < 0) return undefined;
    return isState ? this.stateItem(id) : this.sampleItem(id);
  }

  /**
   * @param {number} id
   * @returns {Item}
   */
  stateItem(id) {
    const { states } = this.trace;
    return {
      kind: 'state', id, name: states.kindOf(id).name, from: states.ts[id], to: states.end[id],
      row: this, top: PADDING, height: STATE_LANE - 1,
    };
  }

  /**
   * @param {number} id
   * @returns {Item}
   */
  sampleItem(id) {
    const { samples } = this.trace;
    const name = `Sample: ${samples.stack(samples.callsite[id])[0]?.name ?? 'no stack'}`;
    return {
      kind: 'sample', id, name, from: samples.ts[id], to: samples.ts[id],
      row: this, top: PADDING + this.stateHeight, height: SAMPLE_LANE - 1,
    };
  }

  /**
   * The innermost slice that is open at a time, or -1.
   * @param {number} time
   */
  deepestAt(time) {
    return this.trace.slices.deepestAt(this.tracks[0]?.id, time);
  }

  /** @param {Scope} scope */
  addTo(scope) {
    super.addTo(scope);
    scope.utids.add(this.utid);
  }
}

/** Who ran on a CPU, coloured by process. */
export class CpuRow extends Row {
  /**
   * @param {number} cpu
   * @param {Trace} trace
   * @param {Uint8Array} hues by thread
   */
  constructor(cpu, trace, hues) {
    super(`CPU ${cpu}`);
    this.cpu = cpu;
    this.trace = trace;
    this.hues = hues;
  }

  /** @param {Trace} trace */
  static huesOf({ threads }) {
    return Uint8Array.from(threads, (thread) => hueOf((thread.process ?? thread).name));
  }

  get height() {
    return LANE + 1;
  }

  /**
   * @param {Surface} surface
   * @param {number} y
   */
  draw(surface, y) {
    const { states, threads } = this.trace;
    surface.paintLane(states.cpuLane(this.cpu), y + 1, LANE - 2, {
      color: (id) => surface.palette.hues[this.hues[states.utid[id]]],
      label: (id) => threads[states.utid[id]].name,
    });
  }

  /**
   * @param {number} time
   * @param {number} _y
   * @param {number} pixelTime
   */
  pick(time, _y, pixelTime) {
    const id = this.trace.states.cpuLane(this.cpu).pick(time, pixelTime);
    return id < 0 ? undefined : this.runItem(id);
  }

  /**
   * @param {number} id
   * @returns {Item}
   */
  runItem(id) {
    const { ts, end, utid } = this.trace.states;
    return {
      kind: 'run', id, name: this.trace.threadTitle(utid[id]), from: ts[id], to: end[id],
      row: this, top: 1, height: LANE - 2,
    };
  }

  /** @param {Scope} scope */
  addTo(scope) {
    scope.cpus.add(this.cpu);
  }
}
