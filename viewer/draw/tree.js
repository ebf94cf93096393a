// Which rows a trace has, in what order, and which are open at first.
import { entry, groupBy } from '../base/arrays.js';
import { BlockRow } from './block-row.js';
import { PathRow } from './chain.js';
import { CounterRow } from './counter-row.js';
import { FrameRow } from './frame-row.js';
import { Group, descendants } from './rows.js';
import { CpuRow, SliceRow, ThreadRow } from './slice-rows.js';
import { SliceStyle } from './slice-style.js';
/** @import { Intervals } from '../trace/lane.js' */
/** @import { Process, Thread, Trace, Track } from '../trace/trace.js' */
/** @import { Item, ItemKind, Row } from './rows.js' */

/** The height that the system's rows may take before the analysed process, in CSS pixels. */
const SYSTEM_ROOM = 250;

/** Further processes are open at first while all the rows take less than this. */
const SCREEN_ROOM = 900;

const THREAD_TYPES = ['thread_execution', 'thread_overlapping_slice'];
const FRAME_TYPES = ['android_expected_frame_timeline', 'android_actual_frame_timeline'];

const CPU_TITLES = new Map([
  ['cpu_frequency', 'frequency'], ['cpu_idle', 'idle'], ['cpu_irq', 'IRQs'],
  ['cpu_softirq', 'soft IRQs'],
]);

const BY_NAME = new Intl.Collator('en', { numeric: true });

/**
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 */
function listsBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const lists = new Map();
  for (const item of items) entry(lists, keyOf(item), () => []).push(item);
  return lists;
}

/** @param {Row[]} rows */
function heightOf(rows) {
  return rows.reduce((sum, row) => sum + row.height, 0);
}

export class Tree {
  root = new Group('');
  /** @type {Map<number, SliceRow>} by track */
  sliceRows = new Map();
  /** @type {Map<number, CounterRow>} by track */
  counterRows = new Map();
  /** @type {Map<number, ThreadRow>} */
  threadRows = new Map();
  /** @type {Map<number, CpuRow>} */
  cpuRows = new Map();
  /** @type {Map<number, FrameRow>} by process */
  frameRows = new Map();
  /** @type {Map<number, Group>} by pid */
  groups = new Map();

  /** @type {Map<string, Track[]>} those that have something to draw */
  #tracksByOwner;

  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
    this.pathRow = new PathRow(trace);
    this.style = new SliceStyle(trace);
    const { slices, counters } = trace;
    const drawn = trace.tracks.filter(({ id }) => slices.laneCount(id) || counters.counts[id]);
    this.#tracksByOwner = listsBy(drawn, ({ utid, upid, cpu }) => {
      if (utid >= 0) return `thread ${utid}`;
      if (upid >= 0) return `process ${upid}`;
      return cpu >= 0 ? 'cpu' : 'system';
    });

    this.blockRows = trace.blocks.generations.map((_, place) => new BlockRow(trace.blocks, place));
    const system = this.#systemGroups();
    const processes = this.#processGroups();
    /** The group of the analysed process, else of the busiest. */
    this.focus = processes.at(0);
    this.root.add([...system, ...processes]);
    this.#openFirstRows(system, processes);
    /** Every row, by key. */
    this.rows = [...descendants(this.root, () => true), this.pathRow];
    this.rows.forEach((row, key) => {
      row.key = key;
    });
  }

  /**
   * @param {ItemKind} kind
   * @param {number} id
   * @returns {Item | undefined} undefined if the trace has no such thing
   */
  item(kind, id) {
    const { slices, states, counters, samples, blocks, frames } = this.trace;
    switch (kind) {
      case 'slice':
        return this.sliceRows.get(slices.track[id])?.sliceItem(id);
      case 'state':
        return this.threadRows.get(states.utid[id])?.stateItem(id);
      case 'run':
        return this.cpuRows.get(states.cpu[id])?.runItem(id);
      case 'sample':
        return this.threadRows.get(samples.utid[id])?.sampleItem(id);
      case 'value':
        if (!(id in counters.ts)) return undefined;
        return this.counterRows.get(counters.trackOf(id))?.valueItem(id);
      case 'block':
        return this.blockRows[blocks.generation[id]]?.blockItem(id);
      case 'frame':
        return this.frameRows.get(frames.upid[id])?.frameItem(id);
      case 'piece':
        return this.pathRow.pieceItem(id);
    }
  }

  /**
   * A frame as its row shows it: the timeline's slice, or the estimate.
   * @param {number} id
   */
  frameItem(id) {
    return this.item('frame', id) ?? this.item('slice', this.trace.frames.slice[id]);
  }

  /**
   * The other way round.
   * @param {{kind: string, id?: number}} item
   */
  frameOf({ kind, id = -1 }) {
    const { frames } = this.trace;
    if (kind === 'slice' && this.trace.utidOf(id) < 0) return frames.ofSlice(id);
    return kind === 'frame' ? id : undefined;
  }

  /** @param {string} owner */
  #tracksOf(owner) {
    return this.#tracksByOwner.get(owner) ?? [];
  }

  /** @param {Track} track */
  #titleOf({ name, type, cpu, parent, utid }) {
    if (cpu >= 0) return `CPU ${cpu} ${CPU_TITLES.get(type) ?? name}`;
    const own = name || (type.includes('instant') ? 'Instants' : 'Track');
    const above = utid >= 0 ? this.trace.threads[utid].name : this.trace.tracks[parent]?.name;
    return above && above !== own ? `${own} · ${above}` : own;
  }

  /**
   * Overlapping slices of one name are on several tracks, which share a row.
   * @param {Track[]} tracks
   */
  #rowsOf(tracks) {
    const { trace } = this;
    const withSlices = tracks.filter(({ id }) => !trace.counters.counts[id]);
    const sliceRows = [...listsBy(withSlices, (track) => this.#titleOf(track))]
      .map(([title, alike]) => this.#register(new SliceRow(title, trace, this.style, alike)));
    const counterRows = tracks.filter(({ id }) => trace.counters.counts[id]).map((track) => {
      const row = new CounterRow(this.#titleOf(track), trace, track);
      this.counterRows.set(track.id, row);
      return row;
    });
    return [sliceRows, counterRows]
      .flatMap((rows) => [...rows].sort((a, b) => BY_NAME.compare(a.title, b.title)));
  }

  /**
   * @template {SliceRow} T
   * @param {T} row
   */
  #register(row) {
    for (const { id } of row.tracks) this.sliceRows.set(id, row);
    return row;
  }

  /**
   * @param {string} title
   * @param {Track[]} tracks
   */
  #groupOf(title, tracks) {
    const rows = this.#rowsOf(tracks);
    return new Group(title, String(rows.length)).add(rows);
  }

  #systemGroups() {
    const { trace } = this;
    const { states } = trace;
    const hues = CpuRow.huesOf(trace);
    for (const cpu of states.cpus) this.cpuRows.set(cpu, new CpuRow(cpu, trace, hues));
    const runs = () => groupBy(states.cpu.map((cpu) => Math.min(cpu, 0)))(0);

    const perCpu = listsBy(this.#tracksOf('cpu'), ({ id, type }) => {
      if (!trace.counters.counts[id]) return 'interrupts';
      return CPU_TITLES.has(type) ? 'power' : 'other';
    });
    return [
      new Group('CPUs', String(states.cpus.length), () => [runs(), states])
        .add([...this.cpuRows.values()]),
      this.#groupOf('Frequency and idle', perCpu.get('power') ?? []),
      this.#groupOf('Interrupts', perCpu.get('interrupts') ?? []),
      this.#groupOf('System tracks', [...this.#tracksOf('system'), ...perCpu.get('other') ?? []]),
    ].filter((group) => group.children.length);
  }

  /**
   * Time on a CPU; in a trace without scheduling, the number of slices.
   * @param {Thread} thread
   */
  #loadOf({ utid }) {
    const { states, slices } = this.trace;
    return states.cpuTime[utid] || this.#tracksOf(`thread ${utid}`)
      .reduce((sum, { id }) => sum + slices.onTrack(id).length, 0);
  }

  /** The analysed process, then the others from the busiest down. */
  #processGroups() {
    const { threads, processes, manifest } = this.trace;
    // The analysed process may be a thread whose process the trace does not tell.
    const lone = manifest.upid < 0 ? threads[manifest.main_utid] : undefined;
    const threadsOf = listsBy(threads.filter((thread) => thread.utid && thread !== lone),
      (thread) => thread.process);
    /** @type {[Process | undefined, Thread[]][]} */
    const owners = [...processes, undefined].map((owner) => [owner, threadsOf.get(owner) ?? []]);
    if (lone) owners.push([{ upid: -1, pid: lone.tid, name: lone.name }, [lone]]);

    return owners.map(([process, own]) => ({
      group: this.#processGroup(process, own),
      isAnalysed: Number(process?.upid === manifest.upid),
      load: own.reduce((sum, thread) => sum + this.#loadOf(thread), 0),
    })).sort((a, b) => b.isAnalysed - a.isAnalysed || b.load - a.load)
      .map(({ group }) => group)
      .filter((group) => group.children.length);
  }

  /**
   * Blocks and frames, the threads that matter, async tracks and counters, then other threads.
   * @param {Process | undefined} process
   * @param {Thread[]} threads
   */
  #processGroup(process, threads) {
    const tracks = this.#tracksOf(`process ${process?.upid}`);
    const blocks = this.blockRows.filter((row) => row.generation.upid === process?.upid);
    const frames = FRAME_TYPES
      .flatMap((kind) => this.#rowsOf(tracks.filter(({ type }) => type === kind)));
    const estimates = process ? this.trace.frames.estimates(process.upid) : [];
    const estimated = estimates.length ? [new FrameRow(this.trace.frames, estimates)] : [];
    if (process && estimated.length) this.frameRows.set(process.upid, estimated[0]);
    const others = this.#rowsOf(tracks.filter(({ type }) => !FRAME_TYPES.includes(type)));

    const loads = new Map(threads.map((thread) => [thread, this.#loadOf(thread)]));
    const whole = [...loads.values()].reduce((sum, load) => sum + load, 0);
    /** @param {Thread} thread */
    const rank = (thread) => {
      if (thread.utid === this.trace.manifest.main_utid) return 4;
      if (thread.tid === process?.pid) return 3;
      if (thread.name === 'RenderThread') return 2;
      return Number(this.#tracksOf(`thread ${thread.utid}`).length > 0
        || (loads.get(thread) ?? 0) > whole / 50);
    };
    threads.sort((a, b) => rank(b) - rank(a) || (loads.get(b) ?? 0) - (loads.get(a) ?? 0));
    /** @param {boolean} matters */
    const rowsOf = (matters) => threads.filter((thread) => rank(thread) > 0 === matters)
      .flatMap((thread) => this.#threadRows(thread));

    const group = new Group(process?.name ?? 'Other threads', String(process?.pid ?? ''),
      () => this.#workOf(threads))
      .add([...blocks, ...frames, ...estimated, ...rowsOf(true), ...others, ...rowsOf(false)]);
    if (process && group.children.length) this.groups.set(process.pid, group);
    return group;
  }

  /**
   * @param {Thread} thread
   * @returns {Row[]}
   */
  #threadRows(thread) {
    const tracks = this.#tracksOf(`thread ${thread.utid}`);
    const own = tracks.filter(({ type }) => THREAD_TYPES.includes(type));
    const others = this.#rowsOf(tracks.filter(({ type }) => !THREAD_TYPES.includes(type)));
    const row = this.#register(new ThreadRow(thread, this.trace, this.style, own));
    if (!row.header && !row.laneCount) return others;
    this.threadRows.set(thread.utid, row);
    return [row, ...others];
  }

  /**
   * A process's runs; in a trace without scheduling, its threads' outermost slices.
   * @param {Thread[]} threads
   * @returns {[Uint32Array, Intervals]}
   */
  #workOf(threads) {
    const { states, slices } = this.trace;
    const hasRuns = states.cpus.length > 0;
    const lists = threads.flatMap(({ utid }) => (hasRuns
      ? [states.onThread(utid).filter((id) => states.cpu[id] >= 0)]
      : this.#tracksOf(`thread ${utid}`).map(({ id }) => slices.lane(id, 0).ids)));
    const ids = new Uint32Array(lists.reduce((sum, list) => sum + list.length, 0));
    lists.reduce((at, list) => {
      ids.set(list, at);
      return at + list.length;
    }, 0);
    return [ids.sort(), hasRuns ? states : slices];
  }

  /**
   * Opens what fits, while keeping the analysed process on the first screen.
   * @param {Group[]} system
   * @param {Group[]} processes
   */
  #openFirstRows(system, processes) {
    let used = heightOf(system);
    /**
     * @param {Group} group
     * @param {number} room
     */
    const openWithin = (group, room) => {
      group.isOpen = used + heightOf(group.children) <= room;
      if (group.isOpen) used += heightOf(group.children);
    };
    for (const group of system) openWithin(group, processes.length ? SYSTEM_ROOM : Infinity);
    if (this.focus) openWithin(this.focus, Infinity);
    // A process with slices is more than its strip of activity can show.
    for (const group of processes.slice(1)) {
      if (group.children.some((row) => !(row instanceof ThreadRow) || row.laneCount)) {
        openWithin(group, SCREEN_ROOM);
      }
    }
  }
}
