// What a range of time holds. Every slice, run and state counts with its part inside the range.
import { entry, lastAtMost, lowerBound } from '../base/arrays.js';
/** @import { Span } from '../base/documents.js' */
/** @import { Intervals } from './lane.js' */
/** @import { Kind } from './states.js' */
/** @import { Trace } from './trace.js' */

/**
 * The part of the trace that some rows show.
 * @typedef {Record<'tracks' | 'utids' | 'cpus' | 'counters', Set<number>>} Scope
 */

/**
 * @param {Intervals} intervals
 * @param {number} id
 * @param {Span} span
 */
export function overlap({ ts, end }, id, { from, to }) {
  return Math.min(end[id], to) - Math.max(ts[id], from);
}

/**
 * Visits the slices in a range, parents first.
 * @param {Trace} trace
 * @param {Span} span
 * @param {Iterable<number>} tracks
 * @param {(id: number, time: number) => void} visit
 */
export function visitSlices({ slices }, span, tracks, visit) {
  const [first, end] = [span.from, span.to + 1].map((time) => lowerBound(slices.ts, time));
  for (const track of tracks) {
    const ids = slices.onTrack(track);
    const start = lowerBound(ids, first);
    /** @param {number} id */
    const offer = (id) => {
      const time = overlap(slices, id, span);
      if (time > 0 || (time === 0 && slices.ts[id] === slices.end[id])) visit(id, time);
    };
    const open = [];
    for (let id = ids[start - 1] ?? -1; id >= 0; id = slices.parent[id]) open.push(id);
    open.reverse().forEach(offer);
    ids.subarray(start, lowerBound(ids, end, start)).forEach(offer);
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
  visitSlices(trace, span, scope.tracks, (id, time) => {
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
 * Each counter that has a value in a range. The mean weighs a value by how long it held.
 * @param {Trace} trace
 * @param {Span} span
 * @param {Scope} scope
 */
export function counterTotals({ counters }, { from, to }, scope) {
  return [...scope.counters].flatMap((track) => {
    const series = counters.series(track);
    const { ts, values } = series;
    const [first, last] = [Math.max(lastAtMost(ts, from), 0), lastAtMost(ts, to)];
    if (last < 0) return [];
    let sum = 0;
    for (let at = first; at <= last; at++) {
      sum += values[at] * ((at < last ? ts[at + 1] : to) - Math.max(ts[at], from));
    }
    const held = to - Math.max(ts[first], from);
    return {
      track, series, count: last + 1 - lowerBound(ts, from), first: values[first],
      last: values[last], mean: held ? sum / held : values[last],
      least: values[series.lowest.within(first, last + 1)],
      most: values[series.highest.within(first, last + 1)],
    };
  });
}
