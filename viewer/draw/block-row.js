// Real-time blocks as columns: each one's stages, stacked, against the line of the budget. A miss
// has a flag, with the colour and the name of its cause.
import { formatTime } from '../base/format.js';
import { blend } from './palette.js';
import { PADDING, Row } from './rows.js';
/** @import { Blocks } from '../trace/blocks.js' */
/** @import { Item } from './rows.js' */
/** @import { Surface } from './surface.js' */

const FLAGS = 16;
const GRAPH = 72;
const SHORTEST = 2;

/** The graph's top, in budgets. A taller column is cut there. */
const HEADROOM = 1.5;

/** A flag's least width, in cells. */
const FLAG_WIDTH = 4;

/** Successive misses are one run unless there is this room for a name between them. */
const NAME_WIDTH = 100;

/** @typedef {{id: number, left: number, right: number}} Flag */

export class BlockRow extends Row {
  /** @type {{id: number, from: number, to: number}[]} the flags and names that were last drawn */
  #targets = [];

  /**
   * @param {Blocks} blocks
   * @param {number} place of the generation
   */
  constructor(blocks, place) {
    super('Blocks', blocks.generations[place].name);
    this.blocks = blocks;
    this.generation = blocks.generations[place];
    this.lane = blocks.lanes[place];
    this.most = this.generation.budget
      ? HEADROOM * this.generation.budget
      : this.lane.ids.reduce((most, id) => Math.max(most, blocks.time(id) ?? 0), 1);
  }

  get height() {
    return FLAGS + GRAPH + 2 * PADDING;
  }

  get scale() {
    const { budget, is_on_time: isOnTime } = this.generation;
    const limit = budget ? `budget ${formatTime(budget)}` : `0 to ${formatTime(this.most)}`;
    return isOnTime ? limit : `${limit}; not placed by time`;
  }

  /**
   * @param {Surface} surface
   * @param {number} y
   */
  draw(surface, y) {
    const { cell } = surface;
    const top = y + PADDING;
    /** @type {Flag[]} */
    const misses = [];
    /** @type {(id: number, left: number, right: number) => void} */
    const drawBlock = (id, left, right) => {
      if (this.blocks.cause[id]) misses.push({ id, left, right });
      this.#drawColumn(surface, id, left, right, top + FLAGS);
    };
    this.lane.visit(surface.from, surface.to, cell / surface.scale, {
      wide: (id, from, to) => {
        const [left, right] = [surface.x(from), surface.x(to)];
        drawBlock(id, left, right - left > 4 * cell ? right - cell : right);
      },
      narrow: (id, column) => drawBlock(id, column * cell, (column + 1) * cell),
    });
    this.#drawFlags(surface, misses, top);
    if (!this.generation.budget) return;
    const line = top + FLAGS + GRAPH - Math.round(GRAPH / HEADROOM);
    for (let x = 0; x < surface.width; x += 8 * cell) {
      surface.fill(x, x + 5 * cell, line, 1, surface.palette.pixel('text'));
    }
  }

  /**
   * A stall is one miss with the real cause and then those that queued behind it. So a run of flags
   * is named after its first, which the others do not cover.
   * @param {Surface} surface
   * @param {Flag[]} flags
   * @param {number} top
   */
  #drawFlags(surface, flags, top) {
    const { causes, cause } = this.blocks;
    const middle = top + FLAGS / 2 - 1;
    const least = FLAG_WIDTH * surface.cell;
    /** @type {Flag[]} */
    const runs = [];
    this.#targets = [];
    /** @type {(id: number, ...edges: number[]) => void} */
    const addTarget = (id, ...edges) => {
      const [from, to] = edges.map((x) => surface.from + x / surface.scale);
      this.#targets.push({ id, from, to });
    };
    for (const { id, left, right } of flags) {
      const run = runs.at(-1);
      const end = Math.max(right, left + least);
      const color = surface.palette.pixel(`cause-${causes[cause[id]].name}`);
      const reach = cause[id - 1] ? NAME_WIDTH * surface.ratio : least;
      surface.label(() => causes[cause[id]].name, left, right, middle, false);
      if (run && left < run.right + reach) {
        surface.fill(Math.max(left, run.left + least), end, top, FLAGS - 2, color);
        addTarget(id, Math.max(left, run.left + least), end);
        run.right = end;
      } else {
        surface.fill(left, end, top, FLAGS - 2, color);
        addTarget(id, left, end);
        runs.push({ id, left, right: end });
      }
    }
    runs.forEach(({ id, right }, i) => {
      const { name } = causes[cause[id]];
      const limit = runs[i + 1]?.left ?? surface.width;
      surface.label(() => name, right, limit, middle);
      addTarget(id, right,
        Math.min(right + (surface.ink.measureText(name).width + 8) * surface.ratio, limit));
    });
  }

  /**
   * @param {Surface} surface
   * @param {number} id
   * @param {number} left
   * @param {number} right
   * @param {number} top
   */
  #drawColumn(surface, id, left, right, top) {
    const { blocks } = this;
    const { palette } = surface;
    const floor = top + GRAPH;
    if (blocks.cause[id]) {
      const color = palette.pixel(`cause-${blocks.causes[blocks.cause[id]].name}`);
      surface.fill(left, right, top, GRAPH, blend(color, palette.pixel('ground'), 0.25));
    }
    const whole = blocks.time(id);
    if (whole === undefined) {
      // Dashes, so that a time which is unknown does not look like a short one.
      for (let y = floor - 2; y > floor - 14; y -= 4) {
        surface.fill(left, right, y, 1, palette.pixel('quiet'));
      }
      return;
    }
    const scale = Math.max(GRAPH / this.most, SHORTEST / (whole || 1));
    let sum = 0;
    let filled = 0;
    for (const { name, time } of blocks.stages) {
      sum += time[id];
      const level = Math.min(Math.round(sum * scale), GRAPH);
      surface.fill(left, right, floor - level, level - filled, palette.pixel(`cause-${name}`));
      filled = level;
    }
  }

  /**
   * @param {number} time
   * @param {number} y
   * @param {number} pixelTime
   */
  pick(time, y, pixelTime) {
    const flag = this.#targets.find(({ from, to }) => time >= from && time <= to);
    const id = flag && y < PADDING + FLAGS ? flag.id : this.lane.pick(time, pixelTime);
    return id < 0 ? undefined : this.blockItem(id);
  }

  /**
   * @param {number} id
   * @returns {Item}
   */
  blockItem(id) {
    const { sequence, cause, causes, ts, end } = this.blocks;
    const name = `Block ${sequence[id]}${cause[id] ? `, missed: ${causes[cause[id]].name}` : ''}`;
    return {
      kind: 'block', id, name, from: ts[id], to: end[id],
      row: this, top: PADDING, height: FLAGS + GRAPH,
    };
  }
}
