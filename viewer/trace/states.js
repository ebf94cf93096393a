// Thread states, with the ids that they have in SQL. Those with a CPU are also that CPU's runs.
import { entry, groupBy, lowerBound } from '../base/arrays.js';
import { Lane } from './lane.js';
/** @import { Columns } from './columns.js' */

/** @typedef {'running' | 'runnable' | 'io' | 'kernel' | 'sleeping' | 'other'} Part */

/**
 * @typedef {object} Kind
 * @property {Part} part as in the report's budget
 * @property {string} name
 * @property {string} blockedIn a kernel function, or empty
 * @property {number} cpu
 * @property {number} waker 0 if there is none; see src/page/state_columns.c
 * @property {boolean} isWokenByInterrupt
 * @property {boolean} idlesAfter whether its CPU does, until the next run
 * @property {number} ioWait
 * @property {number[]} texts the numbers of the state's letters and of the kernel function
 */

const KIND_SIZE = 6;
const WAKER_INTERRUPT = 2;

/** @type {Map<string, [Part, string]>} */
const KNOWN = new Map([
  ['Running', ['running', 'Running']],
  ['R', ['runnable', 'Runnable']],
  ['R+', ['runnable', 'Runnable (preempted)']],
  ['S', ['sleeping', 'Sleeping']],
  ['I', ['sleeping', 'Idle']],
  ['D', ['kernel', 'Uninterruptible sleep']],
  ['DK', ['kernel', 'Uninterruptible sleep']],
  ['T', ['other', 'Stopped']],
  ['t', ['other', 'Traced']],
  ['P', ['other', 'Parked']],
  ['X', ['other', 'Exited']],
  ['x', ['other', 'Exited']],
  ['Z', ['other', 'Exited']],
]);

/** @type {Map<string, string>} */
export const PART_NAMES = new Map([
  ['running', 'Running'], ['runnable', 'Runnable'], ['io', 'Waiting for disk'],
  ['kernel', 'Uninterruptible sleep'], ['sleeping', 'Sleeping'], ['other', 'Other states'],
  ['unknown', 'Not recorded'],
]);

/** @param {string} letters as the kernel has them */
export function stateName(letters) {
  return KNOWN.get(letters)?.[1];
}

/** @param {Columns} columns */
function readKinds(columns) {
  const numbers = columns.integers('state.kinds');
  return Array.from({ length: numbers.length / KIND_SIZE }, (_, kind) => {
    const [state, blockedIn, ioWait, cpu, waker, idles] = numbers.subarray(KIND_SIZE * kind);
    const letters = columns.text(state);
    const [part, name] = KNOWN.get(letters) ?? ['other', `State ${letters || 'unknown'}`];
    const isDisk = part === 'kernel' && ioWait === 1;
    return /** @type {Kind} */ ({
      part: isDisk ? 'io' : part,
      name: isDisk ? 'Waiting for disk' : name,
      blockedIn: columns.text(blockedIn),
      cpu,
      waker,
      isWokenByInterrupt: waker === WAKER_INTERRUPT,
      idlesAfter: idles > 0,
      ioWait,
      texts: [state, blockedIn],
    });
  });
}

export class States {
  /** @type {Map<number, Lane>} */
  #threadLanes = new Map();
  /** @type {Map<number, Lane>} */
  #cpuLanes = new Map();
  /** @type {((utid: number) => Uint32Array) | undefined} */
  #byWaker;

  /**
   * @param {Columns} columns
   * @param {number} traceEnd
   * @param {number} threadCount
   */
  constructor(columns, traceEnd, threadCount) {
    this.kinds = readKinds(columns);
    this.kind = columns.integers('state.kind');
    this.ts = columns.numbers('state.ts');
    this.end = columns.numbers('state.dur');
    this.utid = columns.integers('state.utid');
    this.count = this.ts.length;
    this.isUnfinished = new Uint8Array(this.count);
    this.cpu = new Int32Array(this.count);
    this.waker = new Int32Array(this.count).fill(-1);
    this.priority = new Int16Array(this.count);
    /** By thread. */
    this.cpuTime = new Float64Array(threadCount);
    this.#findEnds(traceEnd);
    this.#spread(columns.integers('state.waker'), columns.integers('state.priority'));

    this.onThread = groupBy(this.utid);
    this.onCpu = groupBy(this.cpu);
    const cpus = new Set(this.kinds.map((kind) => kind.cpu));
    this.cpus = [...cpus].filter((cpu) => cpu >= 0).sort((a, b) => a - b);
  }

  /** @param {number} traceEnd */
  #findEnds(traceEnd) {
    const { ts, end, utid } = this;
    const following = new Float64Array(this.cpuTime.length).fill(-1);
    for (let id = this.count - 1; id >= 0; id--) {
      const next = following[utid[id]];
      if (end[id] < 0 && next < 0) this.isUnfinished[id] = 1;
      if (end[id] >= 0) end[id] += ts[id];
      else end[id] = next < 0 ? Math.max(traceEnd, ts[id]) : next;
      following[utid[id]] = ts[id];
    }
  }

  /**
   * Gives each state the values that only some kinds have.
   * @param {Int32Array} wakers
   * @param {Int32Array} priorities plus one; NULL where a thread's has not changed
   */
  #spread(wakers, priorities) {
    const latest = new Int16Array(this.cpuTime.length);
    for (let id = 0, woken = 0, run = 0; id < this.count; id++) {
      const { cpu, waker } = this.kindOf(id);
      const utid = this.utid[id];
      this.cpu[id] = cpu;
      if (waker) this.waker[id] = wakers[woken++];
      if (cpu < 0) continue;
      if (priorities[run] >= 0) latest[utid] = priorities[run] - 1;
      run++;
      this.priority[id] = latest[utid];
      this.cpuTime[utid] += this.end[id] - this.ts[id];
    }
  }

  /** @param {number} id */
  kindOf(id) {
    return this.kinds[this.kind[id]];
  }

  /**
   * Whether the thread is neither at work nor held up.
   * @param {number} id
   */
  isAtRest(id) {
    const { part } = this.kindOf(id);
    return part === 'sleeping' || part === 'other';
  }

  /** @param {number} utid */
  threadLane(utid) {
    return entry(this.#threadLanes, utid, () => new Lane(this.onThread(utid), this,
      (id) => (this.isAtRest(id) ? -1 : this.end[id] - this.ts[id])));
  }

  /** @param {number} cpu */
  cpuLane(cpu) {
    return entry(this.#cpuLanes, cpu, () => new Lane(this.onCpu(cpu), this));
  }

  /**
   * The thread's state at a time, if the trace tells.
   * @param {number} utid
   * @param {number} time
   */
  at(utid, time) {
    return this.threadLane(utid).between(time, time).at(-1);
  }

  /**
   * The states that a thread began by waking others, outside any interrupt.
   * @param {number} utid
   * @param {{from: number, to: number}} span
   */
  wokenBy(utid, { from, to }) {
    this.#byWaker ??= groupBy(this.waker);
    const ids = this.#byWaker(utid);
    const [first, end] = [from, to + 1].map((time) => lowerBound(ids, lowerBound(this.ts, time)));
    return [...ids.subarray(first, end)].filter((id) => !this.kindOf(id).isWokenByInterrupt);
  }

  /**
   * The run that a wait follows, with the time by which the thread was awake again.
   * @param {number} id
   */
  runBefore(id) {
    const lane = this.threadLane(this.utid[id]);
    const run = [-1, -2].map((step) => lane.neighbour(id, step) ?? -1)
      .find((each) => this.cpu[each] >= 0);
    return run === undefined ? undefined : { from: this.ts[run], to: this.end[id] - 1 };
  }

  /**
   * The state that names the waker: the one that ended a sleep, or that led to a run.
   * @param {number} id
   */
  wakeupOf(id) {
    const { part } = this.kindOf(id);
    const step = part === 'running' ? -1 : Number(part !== 'runnable');
    const wakeup = this.threadLane(this.utid[id]).neighbour(id, step);
    return wakeup !== undefined && this.waker[wakeup] >= 0 ? wakeup : undefined;
  }
}
