// Trees of calls for flame graphs: of sampled stacks or of slices, on the CPU or off it.
import { entry, lastAtMost } from '../base/arrays.js';
import { Call } from '../base/call.js';
import { formatCount, formatTime, plural } from '../base/format.js';
import { overlap, visitSlices } from './totals.js';
/** @import { Trace } from './trace.js' */

/**
 * Some time of one thread, or with -1 of a track that is no thread's.
 * @typedef {{utid: number, tracks: number[], from: number, to: number}} Stretch
 */

/**
 * Slices by their path of names.
 * @param {Trace} trace
 * @param {Stretch[]} stretches
 * @param {boolean} isOnCpu whether only the time counts that the thread was running
 */
export function sliceCalls(trace, stretches, isOnCpu) {
  const { slices, states } = trace;
  const root = new Call(isOnCpu ? 'On the CPU' : 'All slices');
  for (const stretch of stretches) {
    const { utid, tracks, from, to } = stretch;
    const runs = isOnCpu && utid >= 0
      ? states.threadLane(utid).between(from, to).filter((id) => states.cpu[id] >= 0)
      : new Uint32Array();
    const starts = Float64Array.from(runs, (id) => states.ts[id]);
    const before = new Float64Array(runs.length + 1);
    runs.forEach((id, at) => {
      before[at + 1] = before[at] + states.end[id] - states.ts[id];
    });
    /** @param {number} time */
    const ranUntil = (time) => {
      const at = lastAtMost(starts, time);
      return at < 0 ? 0 : before[at] + Math.min(time, states.end[runs[at]]) - starts[at];
    };
    if (isOnCpu) root.weight += ranUntil(to) - ranUntil(from);
    /** @type {Call[]} by depth */
    const path = [];
    visitSlices(trace, stretch, isOnCpu ? tracks.slice(0, 1) : tracks, (id, whole) => {
      const start = Math.max(slices.ts[id], from);
      const time = isOnCpu ? ranUntil(start + whole) - ranUntil(start) : whole;
      const caller = path[slices.depth[id] - 1] ?? root;
      if (caller === root && !isOnCpu) root.weight += time;
      path[slices.depth[id]] = caller.add(slices.nameOf(id), time, trace.placeOf(id));
    });
  }
  return root;
}

/**
 * @param {Trace} trace
 * @param {Call} root
 * @param {number} callsite
 * @param {number} weight
 */
function addStack({ samples }, root, callsite, weight) {
  const frames = callsite < 0 ? [{ name: '(no stack)', place: '' }] : samples.stack(callsite);
  let call = root;
  for (const { name, place } of frames.reverse()) call = call.add(name, weight, place);
  return call;
}

/**
 * The stacks of the samples that found a thread running, by their weights, and the words for such a
 * weight: a number of samples if all weigh the same.
 * @param {Trace} trace
 * @param {Stretch[]} stretches
 */
export function sampleCalls(trace, stretches) {
  const { samples } = trace;
  /** @type {Map<number, {weight: number}>} */
  const sums = new Map();
  let [unit, isEven, event] = [0, true, -1];
  for (const { utid, from, to } of stretches) {
    if (utid < 0) continue;
    for (const id of samples.lane(utid).between(from, to)) {
      if (samples.isOnCpu[id] > 0 && (samples.ts[id] < to || to >= trace.end)) {
        const weight = Math.max(samples.weight[id], 1);
        entry(sums, samples.callsite[id], () => ({ weight: 0 })).weight += weight;
        isEven &&= weight === (unit ||= weight);
        event = samples.event[id];
      }
    }
  }
  const root = new Call('All samples');
  for (const [callsite, { weight }] of sums) {
    root.weight += weight;
    addStack(trace, root, callsite, weight);
  }
  const name = trace.columns.text(event);
  /** @param {number} weight */
  const format = (weight) => (isEven ? plural(Math.round(weight / unit), 'sample')
    : name.includes('-clock') ? formatTime(weight) : `${formatCount(weight)} ${name || 'counts'}`);
  return { root, format };
}

/**
 * Waits by their length: under the stack that was sampled as the thread left the CPU, else under
 * its open slices.
 * @param {Trace} trace
 * @param {Stretch[]} stretches
 */
export function waitCalls(trace, stretches) {
  const { states, slices, samples } = trace;
  const root = new Call('Off the CPU');
  /** @type {Map<number, Map<string, {time: number}>>} by callsite or, negated, by slice */
  const waits = new Map();
  for (const stretch of stretches) {
    const { utid, tracks } = stretch;
    if (utid < 0) continue;
    for (const id of states.threadLane(utid).between(stretch.from, stretch.to)) {
      const { part, name, blockedIn } = states.kindOf(id);
      const time = overlap(states, id, stretch);
      if (time <= 0 || part === 'running' || name === 'Exited') continue;
      const sample = samples.atSwitch(utid, states.runBefore(id));
      const key = sample === undefined
        ? -2 - slices.deepestAt(tracks[0], Math.max(states.ts[id], stretch.from))
        : samples.callsite[sample];
      entry(entry(waits, key, () => new Map()), `[${name}${blockedIn && ` in ${blockedIn}`}]`,
        () => ({ time: 0 })).time += time;
    }
  }
  for (const [key, kinds] of waits) {
    const open = [];
    for (let id = -2 - key; id >= 0; id = slices.parent[id]) open.unshift(id);
    for (const [name, { time }] of kinds) {
      root.weight += time;
      let caller = key >= 0 ? addStack(trace, root, key, time) : root;
      for (const id of open) caller = caller.add(slices.nameOf(id), time, trace.placeOf(id));
      caller.add(name, time);
    }
  }
  return root;
}
