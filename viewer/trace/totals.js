// What a range of time holds. Every slice, run and state counts with its part inside the range.
import { entry, lastAtMost } from '../base/arrays.js';
/** @import { Span } from '../base/documents.js' */
/** @import { Intervals } from './lane.js' */
/** @import { Kind } from './states.js' */
/** @import { Trace } from './trace.js' */

/**
 * The part of the trace that some rows show.
 * @typedef {{tracks: Set<number>, utids: Set<number>, cpus: Set<number>}} Scope
 */

/** A node of a flame graph. */
export class Call {
  /** @type {Map<string, Call>} */
  callees = new Map();
  weight = 0;

  /** @param {string} name */
  constructor(name) {
    this.name = name;
  }

  /**
   * @param {string} name
   * @param {number} weight
   */
  add(name, weight) {
    const callee = entry(this.callees, name, () => new Call(name));
    callee.weight += weight;
    return callee;
  }
}

/**
 * @param {Intervals} intervals
 * @param {number} id
 * @param {Span} span
 */
function overlap({ ts, end }, id, { from, to }) {
  return Math.min(end[id], to) - Math.max(ts[id], from);
}

/**
 * Visits the slices in a range, parents first.
 * @param {Trace} trace
 * @param {Span} span
 * @param {Scope} scope
 * @param {(id: number, time: number) => void} visit
 */
function visitSlices({ slices }, span, scope, visit) {
  const last = lastAtMost(slices.ts, span.to);
  for (const track of scope.tracks) {
    for (const id of slices.onTrack(track)) {
      if (id > last) break;
      const time = overlap(slices, id, span);
      if (time > 0 || (time === 0 && slices.ts[id] === slices.end[id])) visit(id, time);
    }
  }
}

/**
 * Slices by name. `longest` is the id of the one with the most time in the range.
 * @param {Trace} trace
 * @param {Span} span
 * @param {Scope} scope
 */
export function sliceTotals(trace, span, scope) {
  const { slices } = trace;
  /**
   * @type {Map<number, {name: string, count: number, total: number, self: number, max: number,
   *   longest: number}>}
   */
  const totals = new Map();
  visitSlices(trace, span, scope, (id, time) => {
    const sums = entry(totals, slices.name[id],
      () => ({ name: slices.nameOf(id), count: 0, total: 0, self: 0, max: 0, longest: id }));
    sums.count++;
    sums.total += time;
    sums.self += time;
    if (time > sums.max) [sums.max, sums.longest] = [time, id];
    const parent = slices.parent[id];
    const above = parent >= 0 && totals.get(slices.name[parent]);
    if (above) {
      const shared = { from: span.from, to: Math.min(span.to, slices.end[parent]) };
      above.self -= Math.max(overlap(slices, id, shared), 0);
    }
  });
  return [...totals.values()];
}

/**
 * Time on a CPU, by thread: on the scope's CPUs, and of its threads anywhere.
 * @param {Trace} trace
 * @param {Span} span
 * @param {Scope} scope
 */
export function cpuTotals({ states }, span, scope) {
  /** @type {Map<number, {utid: number, count: number, total: number}>} */
  const totals = new Map();
  for (const cpu of states.cpus) {
    for (const id of states.cpuLane(cpu).between(span.from, span.to)) {
      const utid = states.utid[id];
      const time = overlap(states, id, span);
      if (time <= 0 || !(scope.cpus.has(cpu) || scope.utids.has(utid))) continue;
      const sums = entry(totals, utid, () => ({ utid, count: 0, total: 0 }));
      sums.count++;
      sums.total += time;
    }
  }
  return [...totals.values()];
}

/**
 * One thread's time by state, the most first, and its longest sleep, if any.
 * @param {Trace} trace
 * @param {Span} span
 * @param {number} utid
 */
export function stateTotals({ states }, span, utid) {
  /** @type {Map<string, {kind: Kind, time: number}>} */
  const totals = new Map();
  let longestSleep = -1;
  let most = 0;
  for (const id of states.threadLane(utid).between(span.from, span.to)) {
    const kind = states.kindOf(id);
    const time = overlap(states, id, span);
    if (time <= 0) continue;
    entry(totals, kind.name, () => ({ kind, time: 0 })).time += time;
    if (kind.part !== 'running' && kind.part !== 'runnable' && time > most) {
      [longestSleep, most] = [id, time];
    }
  }
  return { totals: [...totals.values()].sort((a, b) => b.time - a.time), longestSleep };
}

/**
 * Slices by their path of names, weighed by time.
 * @param {Trace} trace
 * @param {Span} span
 * @param {Scope} scope
 */
export function sliceCalls(trace, span, scope) {
  const { slices } = trace;
  const root = new Call('All slices');
  /** @type {Call[]} by depth */
  const path = [];
  visitSlices(trace, span, scope, (id, time) => {
    const caller = path[slices.depth[id] - 1] ?? root;
    if (caller === root) root.weight += time;
    path[slices.depth[id]] = caller.add(slices.nameOf(id), time);
  });
  return root;
}

/**
 * Sampled stacks, weighed by their number.
 * @param {Trace} trace
 * @param {Span} span
 * @param {Scope} scope
 */
export function sampleCalls({ samples }, span, scope) {
  /** @type {Map<number, number>} */
  const counts = new Map();
  for (const utid of scope.utids) {
    for (const id of samples.lane(utid).between(span.from, span.to)) {
      counts.set(samples.callsite[id], (counts.get(samples.callsite[id]) ?? 0) + 1);
    }
  }
  const root = new Call('All samples');
  for (const [callsite, count] of counts) {
    root.weight += count;
    const names = callsite < 0 ? ['(no stack)'] : samples.stack(callsite);
    names.reduceRight((caller, name) => caller.add(name, count), root);
  }
  return root;
}
