// The rows of the timeline: a tree of groups, whose leaves draw one thing each.
import { Lane } from '../trace/lane.js';
import { hueOf } from './palette.js';
/** @import { Intervals } from '../trace/lane.js' */
/** @import { Scope } from '../trace/totals.js' */
/** @import { Surface } from './surface.js' */

/**
 * @typedef {'slice' | 'state' | 'run' | 'value' | 'sample' | 'block' | 'frame' | 'piece'} ItemKind
 */

/**
 * Something that can be selected, and where it is drawn.
 * @typedef {object} Item
 * @property {ItemKind} kind a run is a state as its CPU shows it
 * @property {number} id
 * @property {string} name
 * @property {number} from
 * @property {number} to
 * @property {Row} row
 * @property {number} top within the row
 * @property {number} height
 */

/** The space above a row's content, and below it. */
export const PADDING = 2;

export class Row {
  /** Its place in the whole tree, by which a URL knows it. */
  key = 0;
  /** @type {Group | undefined} */
  parent;
  /** Whether it can be opened and closed. */
  canFold = false;
  isOpen = true;
  /** @type {Row[]} only a group has any */
  children = [];

  /**
   * @param {string} title
   * @param {string} remark shown after the title, more quietly
   */
  constructor(title, remark = '') {
    this.title = title;
    this.remark = remark;
  }

  get height() {
    return 20;
  }

  /** A second line for its label. */
  get scale() {
    return '';
  }

  /**
   * @param {Surface} _surface
   * @param {number} _y
   */
  draw(_surface, _y) {}

  /**
   * @param {number} _time
   * @param {number} _y within the row
   * @param {number} _pixelTime
   * @returns {Item | undefined}
   */
  pick(_time, _y, _pixelTime) {
    return undefined;
  }

  /**
   * Adds what the row shows.
   * @param {Scope} _scope
   */
  addTo(_scope) {}
}

export class Group extends Row {
  canFold = true;
  isOpen = false;
  /** @type {Lane | undefined} */
  #activity;

  /**
   * @param {string} title
   * @param {string} remark
   * @param {() => [Uint32Array, Intervals]} [getWork] when it was busy, to show while it is closed
   */
  constructor(title, remark = '', getWork = undefined) {
    super(title, remark);
    this.getWork = getWork;
  }

  /**
   * Leaves out groups that are empty.
   * @param {Row[]} rows
   */
  add(rows) {
    for (const row of rows) {
      if (row instanceof Group && !row.children.length) continue;
      row.parent = this;
      this.children.push(row);
    }
    return this;
  }

  get height() {
    return 22;
  }

  /**
   * @param {Surface} surface
   * @param {number} y
   */
  draw(surface, y) {
    surface.fill(0, surface.width, y, this.height, surface.palette.pixel('panel'));
    if (this.isOpen || !this.getWork) return;
    this.#activity ??= Lane.union(...this.getWork());
    const color = surface.palette.hues[hueOf(this.title)];
    surface.paintLane(this.#activity, y + 6, 9, { color: () => color, ground: 'panel' });
  }

  /** @param {Scope} scope */
  addTo(scope) {
    for (const child of this.children) child.addTo(scope);
  }
}

/**
 * The rows under a group, from top to bottom.
 * @param {Group} group
 * @param {(group: Group) => boolean} enters
 * @param {Row[]} rows
 */
export function descendants(group, enters, rows = []) {
  for (const row of group.children) {
    rows.push(row);
    if (row instanceof Group && enters(row)) descendants(row, enters, rows);
  }
  return rows;
}
