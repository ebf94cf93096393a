// The chain of an answer: its critical path as a row, and the threads on the way.
import { entry } from '../base/arrays.js';
import { Lane } from '../trace/lane.js';
import { PADDING, Row } from './rows.js';
/** @import { Answer } from '../trace/answer.js' */
/** @import { Trace } from '../trace/trace.js' */
/** @import { Item } from './rows.js' */
/** @import { ThreadRow } from './slice-rows.js' */
/** @import { Surface } from './surface.js' */
/** @import { Tree } from './tree.js' */

/** In CSS pixels. */
const PATH = 24;
const SLIVER = 3;

/** Of more threads the first and the last are gathered, half of this each. */
const MOST_THREADS = 10;

/** The threads of a cause are gathered if it is the first, or has this share of the time. */
const LEAST_SHARE = 0.03;

/** @type {Record<string, string>} by a cause's kind */
export const DOINGS = {
  running: 'ran', memory: 'worked on memory', interrupt: 'was interrupted',
  throttled: 'was throttled', wakeup: 'was waking up', cpu_contention: 'held the CPU',
  stopped: 'caused a stop', gpu: 'waited for the GPU', io: 'waited for storage', sleep: 'slept',
  kernel: 'was blocked in the kernel', unknown: 'cannot be followed',
};

/** @type {Record<string, string>} by a hop's link */
export const WAITS = {
  wakeup: 'waits for', binder: 'calls', lock: 'waits for a lock of', gc: 'waits for the GC in',
  child: 'waits for', flow: 'waits for', cpu: 'has no CPU: it is held by',
  stop: 'is stopped by', frame: 'has handed the frame to',
};

/** Intervals of one thread, which are joined where they touch and are alike. */
export class Stretches {
  /** @type {{from: number, to: number, next: number, link: string}[]} */
  all = [];
  /** @type {Lane | undefined} */
  #lane;

  /**
   * @param {number} from
   * @param {number} to
   * @param {number} next the thread that it waits for, or -1
   * @param {string} link
   */
  add(from, to, next = -1, link = '') {
    const last = this.all.at(-1);
    if (last?.to === from && last.next === next && last.link === link) last.to = to;
    else this.all.push({ from, to, next, link });
  }

  get lane() {
    const { all } = this;
    this.#lane ??= new Lane(Uint32Array.from(all.keys()), {
      ts: Float64Array.from(all, ({ from }) => from), end: Float64Array.from(all, ({ to }) => to),
    });
    return this.#lane;
  }
}

export class PathRow extends Row {
  /** @type {Answer | undefined} */
  answer;

  /** @param {Trace} trace */
  constructor(trace) {
    super('Critical path');
    this.trace = trace;
  }

  get height() {
    return PATH + 2 * PADDING + 2;
  }

  /** @param {number} piece */
  #wordsOf(piece) {
    const { answer, trace } = this;
    const kind = answer?.kindOf(piece) ?? '';
    const doing = kind === 'unknown' && !trace.states.count ? 'ran or waited' : DOINGS[kind];
    return `${trace.threadName(answer?.utid[piece] ?? -1)} ${doing}`;
  }

  /**
   * @param {Surface} surface
   * @param {number} y
   */
  draw(surface, y) {
    const { answer } = this;
    if (!answer) return;
    surface.paintLane(answer.lane, y + PADDING + 1, PATH, {
      color: (piece) => surface.palette.pixel(`why-${answer.kindOf(piece)}`),
      isSolid: true,
    });
    // Pieces of one cause share a label, across the slivers of others.
    /** @type {{piece: number, left: number, right: number}[]} */
    const runs = [];
    const sliver = SLIVER * surface.ratio;
    /** @type {(piece: number, left: number, right: number) => void} */
    const add = (piece, left, right) => {
      const run = runs.slice(-3).find((each) => left - each.right <= 2 * sliver
        && answer.utid[each.piece] === answer.utid[piece]
        && answer.kind[each.piece] === answer.kind[piece]);
      if (run) runs.length = runs.indexOf(run);
      runs.push({ piece, left: run?.left ?? left, right });
    };
    answer.lane.visit(surface.from, surface.to, sliver / surface.scale, {
      wide: (piece, from, to) => add(piece, surface.x(from), surface.x(to)),
      narrow: (piece, cell) => add(piece, cell * sliver, (cell + 1) * sliver),
    });
    const ground = surface.palette.pixel('ground');
    for (const { piece, left, right } of runs.filter((run) => run.right - run.left > 4 * sliver)) {
      const words = this.#wordsOf(piece);
      surface.fill(left, left + surface.cell, y + PADDING + 1, PATH, ground);
      const fits = (surface.ink.measureText(words).width + 10) * surface.ratio < right - left;
      surface.label(() => (fits ? words : this.trace.threadName(answer.utid[piece])), left,
        right, y + PADDING + 1 + PATH / 2);
    }
  }

  /**
   * @param {number} time
   * @param {number} _y
   * @param {number} pixelTime
   */
  pick(time, _y, pixelTime) {
    return this.pieceItem(this.answer?.lane.pick(time, pixelTime) ?? -1);
  }

  /**
   * @param {number} id
   * @returns {Item | undefined}
   */
  pieceItem(id) {
    const { answer } = this;
    return answer && id in answer.ts ? {
      kind: 'piece', id, name: this.#wordsOf(id), from: answer.ts[id], to: answer.end[id],
      row: this, top: PADDING + 1, height: PATH,
    } : undefined;
  }
}

/**
 * Each after the one that waits for it, and those of the largest cause first.
 * @param {Answer} answer
 */
function threadsOf(answer) {
  const utids = new Set([answer.hops(answer.way[0])[0]?.utid ?? answer.utid[0]]);
  answer.lines.slice(0, MOST_THREADS).forEach(({ piece }, place) => {
    if (piece === undefined) return;
    const { way, time } = answer.causeOf(piece);
    if (place && time < LEAST_SHARE * (answer.to - answer.from)) return;
    for (const { utid } of answer.hops(way)) utids.add(utid);
    utids.add(answer.utid[piece]);
  });
  // The thread that draws is part of a frame however little it took.
  const [handover, drawer] = answer.hops(answer.way.at(-1) ?? -1);
  if (handover?.link === 'frame') utids.add(drawer?.utid ?? answer.utid.at(-1));
  const all = [...utids];
  all.splice(MOST_THREADS / 2, Math.max(all.length - MOST_THREADS, 0));
  return all;
}

export class Chain {
  /**
   * By thread: when it was on the path at all, and when it waited there for another.
   * @type {Map<number, {row: ThreadRow, onPath: Stretches, waits: Stretches}>}
   */
  threads = new Map();
  /** @type {Set<Row>} those that show all of their lanes */
  unfolded = new Set();

  /**
   * @param {Answer} answer
   * @param {Tree} tree
   */
  constructor(answer, tree) {
    this.answer = answer;
    for (const utid of threadsOf(answer)) {
      const row = tree.threadRows.get(utid);
      if (row) this.threads.set(utid, { row, onPath: new Stretches(), waits: new Stretches() });
    }
    /** @type {Map<number, {utid: number, link: string, next?: number}[]>} by way */
    const known = new Map();
    answer.way.forEach((way, piece) => {
      const [from, to, culprit] = [answer.ts[piece], answer.end[piece], answer.utid[piece]];
      const hops = entry(known, way, () => answer.hops(way)
        .map((hop, place, all) => ({ ...hop, next: all.at(place + 1)?.utid }))
        .filter(({ utid }) => this.threads.has(utid)));
      for (const { utid, link, next = culprit } of hops) {
        this.threads.get(utid)?.waits.add(from, to, next, link);
        if (link !== 'frame') this.threads.get(utid)?.onPath.add(from, to);
      }
      this.threads.get(culprit)?.onPath.add(from, to);
    });

    const { episode } = answer;
    const { frames } = tree.trace;
    /** The frame that it is about, if any. */
    this.frame = episode?.kind.endsWith('frame') ? frames.ofSlice(episode.slice) : undefined;
    const subject = this.frame !== undefined ? tree.frameItem(this.frame)?.row
      : episode?.kind === 'missed_block' && tree.blockRows.find(({ lane }) => lane
        .between(answer.from, answer.to).some((id) => tree.trace.blocks.cause[id]));
    /** From top to bottom. */
    this.rows = [...subject ? [subject] : [], tree.pathRow,
      ...[...this.threads.values()].map(({ row }) => row)];
    this.span = this.frame === undefined ? answer : frames.span(this.frame);
    if (this.frame !== undefined) this.deadline = frames.deadline[this.frame];
    else if (episode?.kind === 'missed_block') this.deadline = episode.to - episode.lost;
  }
}
