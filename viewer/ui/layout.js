// Where each row is: the pinned ones at the top, and under them the others, which scroll.
import { lastAtMost } from '../base/arrays.js';
import { descendants } from '../draw/rows.js';
/** @import { Item, Row } from '../draw/rows.js' */
/** @import { Session } from './session.js' */

/** @typedef {{row: Row, y: number, height: number}} Placed y is on the screen */

/** Pinned rows leave at least this share of the height to the others. */
const LEAST_SCROLLING = 0.3;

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
   * @param {Session} session
   * @param {number} height
   */
  arrange({ tree, pinned }, height) {
    this.height = height;
    this.pinnedHeight = 0;
    const most = Math.floor(height * (1 - LEAST_SCROLLING));
    this.pinned = [...pinned].map((row) => {
      const y = this.pinnedHeight;
      this.pinnedHeight = Math.min(y + row.height, most);
      return { row, y, height: this.pinnedHeight - y };
    }).filter((placed) => placed.height > 0);

    const isPinned = new Set(this.pinned.map(({ row }) => row));
    this.#rows = descendants(tree.root, (group) => group.isOpen)
      .filter((row) => !isPinned.has(row));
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
    return { row, y: this.#tops[position] - this.scrollTop, height: row.height };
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
   * @param {Item} item
   */
  boxOf({ row, top, height }) {
    const own = this.find(row);
    if (own && top + height <= own.height) return { y: own.y + top, height, isShown: true };
    const around = own ?? (row.parent && this.find(row.parent));
    return { y: around?.y ?? 0, height: around?.height ?? 0, isShown: false };
  }
}
