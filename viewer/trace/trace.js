// The whole trace. Times are nanoseconds since the manifest's origin, which keeps them exact
// however long the machine had been up.
import { readPart, readText } from '../base/parts.js';
import { Args } from './args.js';
import { Blocks } from './blocks.js';
import { Columns } from './columns.js';
import { Counters } from './counters.js';
import { Frames, readEpisodes } from './episodes.js';
import { Samples } from './samples.js';
import { Slices } from './slices.js';
import { States } from './states.js';
import { Why } from './why.js';
/** @import { Loss, Manifest, Span } from '../base/documents.js' */

/** @typedef {{upid: number, pid: number, name: string}} Process */
/** @typedef {{utid: number, tid: number, name: string, process: Process | undefined}} Thread */

/**
 * Of `utid`, `upid` and `cpu` at most one is not -1.
 * @typedef {object} Track
 * @property {number} id
 * @property {string} name
 * @property {string} type
 * @property {number} parent
 * @property {number} utid
 * @property {number} upid
 * @property {number} cpu
 */

/** @param {Columns} columns */
function readProcesses(columns) {
  const pids = columns.integers('processes.pid');
  return columns.strings('processes.name').map((name, upid) => ({ upid, pid: pids[upid], name }));
}

/**
 * A process without a name takes its main thread's, and the other way round.
 * @param {Columns} columns
 * @param {Process[]} processes
 * @returns {Thread[]}
 */
function readThreads(columns, processes) {
  const tids = columns.integers('threads.tid');
  const upids = columns.integers('threads.upid');
  return columns.strings('threads.name').map((name, utid) => {
    const tid = tids[utid];
    const process = processes[upids[utid]];
    const isMain = process?.pid === tid;
    if (isMain) process.name ||= name;
    return { utid, tid, name: name || (isMain && process.name) || 'Thread', process };
  });
}

/**
 * @param {Columns} columns
 * @returns {Track[]}
 */
function readTracks(columns) {
  const types = columns.strings('tracks.type');
  const [parents, utids, upids, cpus] = ['parent_id', 'utid', 'upid', 'cpu']
    .map((name) => columns.integers(`tracks.${name}`));
  return columns.strings('tracks.name').map((name, id) => ({
    id, name, type: types[id], parent: parents[id], utid: utids[id], upid: upids[id], cpu: cpus[id],
  }));
}

/**
 * The times at which data is known to be missing. The CPUs' losses often overlap.
 * @param {Loss[]} losses
 */
function mergeLosses(losses) {
  const spans = losses
    .flatMap(({ from, to }) => (from === null || to === null ? [] : { from, to }));
  /** @type {Span[]} */
  const merged = [];
  for (const span of spans.sort((a, b) => a.from - b.from)) {
    const last = merged.at(-1);
    if (last && span.from <= last.to) last.to = Math.max(last.to, span.to);
    else merged.push(span);
  }
  return merged;
}

/**
 * By the number of a name or of an origin's key. src/page/why_columns.c has the fields.
 * @param {Columns} columns
 */
function readPlaces(columns) {
  const all = columns.integers('places');
  /** @type {Map<number, string>} */
  const places = new Map();
  for (let at = 0; at < all.length; at += 6) {
    const [name, role, , file, line] = all.subarray(at);
    if (file < 0 || columns.text(role) === 'owner') continue;
    places.set(name, [columns.text(file), line].filter(Boolean).join(':'));
  }
  return places;
}

export class Trace {
  /** @type {Args | undefined} */
  #args;

  /**
   * @param {Manifest} manifest
   * @param {Columns} columns
   */
  constructor(manifest, columns) {
    this.manifest = manifest;
    this.columns = columns;
    this.lostSpans = mergeLosses(manifest.losses);
    this.processes = readProcesses(columns);
    this.threads = readThreads(columns, this.processes);
    for (const process of this.processes) process.name ||= 'Process';
    this.tracks = readTracks(columns);
    this.slices = new Slices(columns, manifest.end);
    this.states = new States(columns, manifest.end, this.threads.length);
    this.counters = new Counters(columns);
    this.samples = new Samples(columns);
    this.blocks = new Blocks(columns, manifest.blocks);
    this.end = this.blocks.end.reduce((a, b) => Math.max(a, b), Math.max(manifest.end, 1));
    this.episodes = readEpisodes(columns, manifest.why);
    this.frames = new Frames(this);
    this.why = new Why(this);
    this.places = readPlaces(columns);
    this.origins = columns.integers('slice.origin');
  }

  get args() {
    this.#args ??= new Args(this.columns);
    return this.#args;
  }

  /**
   * The file and line of a slice in the checkout; empty if that is not known.
   * @param {number} slice
   */
  placeOf(slice) {
    return this.places.get(this.origins[slice]) ?? this.places.get(this.slices.name[slice]) ?? '';
  }

  /**
   * The thread that a slice is on, or -1.
   * @param {number} slice
   */
  utidOf(slice) {
    return this.tracks[this.slices.track[slice]].utid;
  }

  /**
   * For a sentence. The kernel keeps 15 characters of a name, so a main thread goes by its
   * process's.
   * @param {number} utid or -1
   */
  threadName(utid) {
    if (utid < 0) return 'an unknown thread';
    const { name, tid, process } = this.threads[utid];
    if (tid !== process?.pid) return name;
    const isCut = name.length === 15 || name === 'Thread';
    if (utid === this.manifest.main_utid && (isCut || name.includes('.'))) return 'the main thread';
    return isCut ? process.name : name;
  }

  /** @param {number} utid */
  threadTitle(utid) {
    const { name, tid } = this.threads[utid];
    return `${name} ${tid}`;
  }

  /** @param {number} utid */
  processTitle(utid) {
    const { process } = this.threads[utid];
    return process ? `${process.name} ${process.pid}` : '';
  }

  /**
   * The time as the trace's own clock, and SQL, give it.
   * @param {number} time
   */
  timestamp(time) {
    return String(BigInt(this.manifest.origin) + BigInt(Math.round(time)));
  }
}

export async function loadTrace() {
  const [manifestText, worstText, texts, heads, tails, program] = await Promise.all(
    [readText('manifest'), readText('worst'), readText('texts'), readPart('heads'),
      readPart('tails'), readPart('why')]);
  /** @type {Manifest} */
  const manifest = JSON.parse(manifestText);
  const { markers, detectors } = manifest.report;
  const worst = JSON.parse(worstText);
  [markers, ...detectors.map(({ rows }) => rows)].forEach((rows, list) => {
    for (const [at, row] of rows.entries()) row.worst = worst[list][at];
  });
  const trace = new Trace(manifest,
    new Columns(manifest.columns, heads, tails, JSON.parse(`[${texts}]`)));
  // Some browsers' strictest settings turn WebAssembly off. "Why?" then says so.
  await trace.why.start(program).catch(() => {});
  return trace;
}
