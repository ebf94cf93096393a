// Where each row is: the pinned ones at the top, and under them the others, which scroll. The rows
// of a chain come first among those.
import { lastAtMost } from '../base/arrays.js';
import { descendants } from '../draw/rows.js';
import { LANE, SliceRow } from '../draw/slice-rows.js';
/** @import { Chain } from '../draw/chain.js' */
/** @import { Item, Row } from '../draw/rows.js' */
/** @import { Session } from './session.js' */

/**
 * y is on the screen. Of a pinned row that does not fit, the first `skip` pixels are left out.
 * @typedef {{row: Row, y: number, height: number, skip: number}} Placed
 */

/** Pinned rows leave at least this share of the height to the others. */
const LEAST_SCROLLING = 0.3;

const FIRST_LANES = 4;
const MOST_GATHERED_LANES = 10;

/**
 * Gives the threads of a chain as many lanes of slices as let all of it fit. Its own thread and the
 * culprit of its first cause are served first.
 * @param {Chain} chain
 * @param {number} room
 */
function shareLanes(chain, room) {
  const rows = [...chain.threads.values()].map(({ row }) => row);
  const wanted = rows.map((row) => row.lanesIn(chain.span, MOST_GATHERED_LANES));
  for (const [at, row] of rows.entries()) row.gatheredLanes = Math.min(wanted[at], 1);
  const [frames] = chain.rows;
  if (frames instanceof SliceRow) frames.gatheredLanes = frames.lanesIn(chain.span, Infinity);
  let left = chain.rows.reduce((rest, row) => rest - row.height, room);
  const { utid, lines } = chain.answer;
  for (const areFirst of [true, false]) {
    for (let lanes = 2; lanes <= MOST_GATHERED_LANES; lanes++) {
      for (const [at, row] of rows.entries()) {
        const isFirst = (!at || row.utid === utid[lines[0]?.piece ?? 0]) && lanes <= FIRST_LANES;
        if (isFirst === areFirst && lanes <= wanted[at] && (left -= LANE) >= 0) {
          row.gatheredLanes = lanes;
        }
      }
    }
  }
  for (const row of rows) if (chain.unfolded.has(row)) row.gatheredLanes = Infinity;
}

export class Layout {
  scrollTop = 0;
  height = 0;
  /** @type {Placed[]} */
  pinned = [];
  pinnedHeight = 0;
  /** @type {Row[]} */
  #rows = [];
  /** @type {number[]} of each of the rows, and of their end, before scrolling */
  #tops = [0];
  /** @type {Map<Row, number>} */
  #positions = new Map();

  /**
   * Short rows are whole, and the tall ones share what those leave.
   * @param {Row[]} rows
   */
  #pin(rows) {
    let left = Math.floor(this.height * (1 - LEAST_SCROLLING));
    const heights = new Map([...rows].sort((a, b) => a.height - b.height).map((row, place) => {
      const height = Math.min(row.height, Math.floor(left / (rows.length - place)));
      left -= height;
      return [row, height];
    }));
    this.pinnedHeight = 0;
    this.pinned = rows.map((row) => {
      const [y, height] = [this.pinnedHeight, heights.get(row) ?? 0];
      const skip = this.pinned.find((placed) => placed.row === row)?.skip ?? 0;
      this.pinnedHeight += height;
      return { row, y, height, skip: Math.min(skip, row.height - height) };
    });
  }

  /**
   * @param {Session} session
   * @param {number} height
   */
  arrange({ tree, pinned, chain }, height) {
    this.height = height;
    if (chain) shareLanes(chain, height - this.pinnedHeight);
    this.#pin([...pinned]);
    const rows = new Set([...chain?.rows ?? [], ...descendants(tree.root, ({ isOpen }) => isOpen)]);
    this.#rows = [...rows].filter((row) => !pinned.has(row));
    this.#positions = new Map(this.#rows.map((row, position) => [row, position]));
    this.#tops = [this.pinnedHeight];
    this.#rows.forEach((row, position) => this.#tops.push(this.#tops[position] + row.height));
  }

  get wholeHeight() {
    return this.#tops[this.#rows.length];
  }

  /** @param {number} position */
  #place(position) {
    const row = this.#rows[position];
    return { row, y: this.#tops[position] - this.scrollTop, height: row.height, skip: 0 };
  }

  /**
   * The scrolling rows between two heights on the screen.
   * @param {number} top
   * @param {number} bottom
   * @returns {Placed[]}
   */
  scrolling(top = this.pinnedHeight, bottom = this.height) {
    const first = Math.max(lastAtMost(this.#tops, top + this.scrollTop), 0);
    const last = Math.min(lastAtMost(this.#tops, bottom + this.scrollTop), this.#rows.length - 1);
    return Array.from({ length: last - first + 1 }, (_, i) => this.#place(first + i));
  }

  /**
   * All the rows between two heights on the screen.
   * @param {number} top
   * @param {number} bottom
   */
  between(top, bottom) {
    const pinned = this.pinned.filter(({ y, height }) => y <= bottom && y + height > top);
    if (bottom < this.pinnedHeight) return pinned;
    return [...pinned, ...this.scrolling(Math.max(top, this.pinnedHeight), bottom)];
  }

  /**
   * Where a row is, on the screen or off it, unless its group is closed.
   * @param {Row} row
   * @returns {Placed | undefined}
   */
  find(row) {
    const position = this.#positions.get(row);
    if (position !== undefined) return this.#place(position);
    return this.pinned.find((placed) => placed.row === row);
  }

  /**
   * Where an item is drawn, or else the row that it is folded into.
   * @param {Pick<Item, 'row' | 'top' | 'height'>} item
   */
  boxOf({ row, top, height }) {
    const own = this.find(row);
    if (own && top >= own.skip && top + height <= own.skip + own.height) {
      return { y: own.y + top - own.skip, height, isShown: true };
    }
    const around = own ?? (row.parent && this.find(row.parent));
    return { y: around?.y ?? 0, height: around?.height ?? 0, isShown: false };
  }
}
