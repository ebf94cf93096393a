// Those columns of src/model/tables.def that the page holds in another shape, for why.js.
import { entry } from '../base/arrays.js';
/** @import { Trace } from './trace.js' */

/** By a kind's `waker`, as the column irq_context has it. */
const IRQ_CONTEXTS = [-1, 0, 1, -1];

/**
 * With -1 for those that never ended.
 * @param {{ts: Float64Array, end: Float64Array, isUnfinished: Uint8Array}} intervals
 */
function durations({ ts, end, isUnfinished }) {
  const all = new Float64Array(ts.length);
  for (let id = 0; id < all.length; id++) all[id] = isUnfinished[id] ? -1 : end[id] - ts[id];
  return all;
}

/**
 * @param {Trace} trace
 * @param {1 | 2} field 1 for the states' own, 2 for those of their runs
 */
function stateDurations({ states, columns }, field) {
  const all = durations(states);
  const odd = columns.numbers('state.odd');
  for (let at = 0; at < odd.length; at += 3) all[odd[at]] = odd[at + field];
  return all;
}

/**
 * The waker's own state, if it was running.
 * @param {Trace} trace
 */
function wakerStates({ states, threads }) {
  const running = new Int32Array(threads.length).fill(-1);
  return states.waker.map((waker, id) => {
    const state = waker < 0 ? -1 : running[waker];
    running[states.utid[id]] = states.cpu[id] < 0 ? -1 : id;
    return state;
  });
}

/**
 * `sched`, CPU by CPU: the running states, and the idle task's runs between them.
 * @param {Trace} trace
 */
function runs(trace) {
  const { states, columns } = trace;
  const lengths = stateDurations(trace, 2);
  const listed = columns.numbers('state.idle_runs');
  /** @type {Map<number, number[]>} places in `listed` */
  const idleRuns = new Map(states.cpus.map((cpu) => [cpu, []]));
  for (let at = 0; at < listed.length; at += 3) entry(idleRuns, listed[at], () => []).push(at);
  const most = [...idleRuns].reduce((sum, [cpu]) => sum + 2 * states.onCpu(cpu).length, 0);
  const [ts, dur, cpus, utids, priorities] = Array.from({ length: 5 },
    () => new Float64Array(most + listed.length / 3));
  let count = 0;
  for (const [cpu, idle] of idleRuns) {
    let isOpen = false;
    let next = 0;
    /** @type {(start: number, length: number, utid?: number, priority?: number) => void} */
    const add = (start, length, utid = 0, priority = 120) => {
      if (isOpen) dur[count - 1] = start - ts[count - 1];
      isOpen = false;
      ts[count] = start;
      dur[count] = length;
      cpus[count] = cpu;
      utids[count] = utid;
      priorities[count++] = priority;
    };
    /** @param {number} time */
    const idleUntil = (time) => {
      for (; next < idle.length; next++) {
        const [, start, length] = listed.subarray(idle[next]);
        if (start > time || (start === time && length)) return;
        add(start, length);
      }
    };
    for (const id of states.onCpu(cpu)) {
      idleUntil(states.ts[id]);
      add(states.ts[id], lengths[id], states.utid[id], states.priority[id]);
      if (!states.kindOf(id).idlesAfter) continue;
      add(states.end[id], -1);
      isOpen = true;
    }
    idleUntil(Infinity);
  }
  return [ts, dur, cpus, utids, priorities].map((column) => column.subarray(0, count));
}

/**
 * Of all counters the walk reads only the CPUs' clocks.
 * @param {Trace} trace
 */
function clocks({ tracks, counters }) {
  const all = tracks.filter(({ id, cpu, name }) => cpu >= 0 && name === 'cpufreq'
    && counters.counts[id]).map(({ id }) => ({ id, series: counters.series(id) }));
  return [
    all.flatMap(({ series }) => [...series.ts]),
    all.flatMap(({ id, series }) => Array.from(series.ts, () => id)),
    all.flatMap(({ series }) => [...series.values]),
  ];
}

/**
 * @param {Trace} trace
 * @returns {Record<string, () => ArrayLike<number>>}
 */
export function modelColumns(trace) {
  const { slices, states } = trace;
  /** @param {(kind: import('./states.js').Kind) => number} pick */
  const byKind = (pick) => () => {
    const values = states.kinds.map(pick);
    return states.kind.map((kind) => values[kind]);
  };
  /**
   * Columns that are made together. Each is asked for once.
   * @type {(table: string, names: string, make: (trace: Trace) => ArrayLike<number>[]) => object}
   */
  const together = (table, names, make) => {
    /** @type {ArrayLike<number>[] | undefined} */
    let made;
    return Object.fromEntries(names.split(' ').map((name, place) => [`${table}.${name}`, () => {
      made ??= make(trace);
      return made.splice(place, 1, [])[0];
    }]));
  };
  return {
    'slices.ts': () => slices.ts,
    'slices.dur': () => durations(slices),
    'slices.track_id': () => slices.track,
    'slices.name': () => slices.name,
    'slices.parent_id': () => slices.parent,
    'flows.slice_out': () => slices.flowOut,
    'flows.slice_in': () => slices.flowIn,
    'thread_states.ts': () => states.ts,
    'thread_states.dur': () => stateDurations(trace, 1),
    'thread_states.cpu': () => states.cpu,
    'thread_states.utid': () => states.utid,
    'thread_states.state': byKind(({ texts }) => texts[0]),
    'thread_states.io_wait': byKind(({ ioWait }) => ioWait),
    'thread_states.blocked_function': byKind(({ texts }) => texts[1]),
    'thread_states.waker_utid': () => states.waker,
    'thread_states.waker_id': () => wakerStates(trace),
    'thread_states.irq_context': byKind(({ waker }) => IRQ_CONTEXTS[waker]),
    ...together('sched', 'ts dur cpu utid priority', runs),
    ...together('counters', 'ts track_id value', clocks),
  };
}
