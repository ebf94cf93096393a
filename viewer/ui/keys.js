// The keyboard. viewer/timeline.html lists the keys for the reader.
import { byId } from '../base/dom.js';
import { toggleTheme } from '../base/shell.js';
import { CounterRow } from '../draw/counter-row.js';
import { ThreadRow } from '../draw/slice-rows.js';
import { selectedRow } from './session.js';
/** @import { Item } from '../draw/rows.js' */
/** @import { Pointer } from './pointer.js' */
/** @import { Session } from './session.js' */

/** What a tap of W, A, S or D does. Holding the key repeats that, smoothly, every STEP_MS. */
const ZOOM_STEP = 1.5;
const PAN_STEP = 0.15;
const STEP_MS = 130;

/**
 * The letter on the key, or on a keyboard without Latin letters, the one in its place.
 * @param {KeyboardEvent} event
 */
function keyOf({ key, code }) {
  if (key.length > 1) return key;
  return (key > '~' && code.startsWith('Key') ? code[3] : key).toLowerCase();
}

export class Keys {
  /** @type {Map<string, number>} the keys that are down, and the time that each has acted up to */
  #held = new Map();

  /**
   * @param {Session} session
   * @param {Pointer} pointer
   */
  constructor(session, pointer) {
    this.session = session;
    /** @type {Map<string, (steps: number) => void>} */
    this.moves = new Map([
      ['w', (steps) => session.zoom(ZOOM_STEP ** -steps, pointer.anchor ?? this.#anchor)],
      ['s', (steps) => session.zoom(ZOOM_STEP ** steps, pointer.anchor ?? this.#anchor)],
      ['a', (steps) => session.pan(-PAN_STEP * steps)],
      ['d', (steps) => session.pan(PAN_STEP * steps)],
    ]);
    /** @type {Map<string, (event: KeyboardEvent) => void>} */
    this.commands = new Map([
      ['f', () => session.fitSelection()],
      ['m', () => session.mark()],
      ['n', ({ shiftKey }) => session.list?.step(shiftKey ? -1 : 1)],
      ['y', () => byId('why').click()],
      ['p', () => this.#pin()],
      ['0', () => session.showAll()],
      ['t', toggleTheme],
      ['/', () => /** @type {HTMLInputElement} */ (byId('search')).select()],
      ['?', () => byId('open-help').click()],
      ['Escape', () => session.dismiss()],
      ['ArrowLeft', () => this.#step(-1)],
      ['ArrowRight', () => this.#step(1)],
    ]);
    addEventListener('keydown', (event) => this.#press(event));
    addEventListener('keyup', (event) => this.#held.delete(keyOf(event)));
    addEventListener('blur', () => this.#held.clear());
  }

  /** Without a mouse, zooming keeps the selection in place. */
  get #anchor() {
    const { selection, view, span } = this.session;
    const share = selection ? ((selection.from + selection.to) / 2 - view.from) / span : 0.5;
    return share >= 0 && share <= 1 ? share : 0.5;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const isTaken = event.target instanceof Element && event.target.closest('input, dialog');
    if (isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = keyOf(event);
    const { selection } = this.session;
    if (this.moves.has(key)) {
      if (!this.#held.has(key)) this.#hold(key);
    } else if (this.commands.has(key)) {
      this.commands.get(key)?.(event);
    } else if ((key === 'ArrowUp' || key === 'ArrowDown') && selection?.kind === 'slice') {
      this.#climb(selection.id, key === 'ArrowUp');
    } else {
      return;
    }
    event.preventDefault();
  }

  /** @param {string} key */
  #hold(key) {
    this.moves.get(key)?.(1);
    this.#held.set(key, performance.now() + STEP_MS);
    const repeat = () => {
      const since = this.#held.get(key);
      if (since === undefined) return;
      const now = performance.now();
      if (now > since) {
        this.moves.get(key)?.(Math.min((now - since) / STEP_MS, 1));
        this.#held.set(key, now);
      }
      requestAnimationFrame(repeat);
    };
    requestAnimationFrame(repeat);
  }

  #pin() {
    const row = this.session.selection && selectedRow(this.session.selection);
    if (row?.parent) this.session.pin(row);
  }

  /**
   * @param {number} slice
   * @param {boolean} isUp
   */
  #climb(slice, isUp) {
    const { tree, trace: { slices } } = this.session;
    const id = isUp ? slices.parent[slice] : slices.children(slice)[0];
    this.session.goTo(tree.item('slice', id), false);
  }

  /** @param {number} step */
  #step(step) {
    const { session } = this;
    const { selection, tree } = session;
    if (!selection || selection.kind === 'range') session.goTo(this.#firstInView(), false);
    else session.goTo(tree.item(selection.kind, this.#neighbour(selection, step) ?? -1), false);
  }

  /**
   * @param {Item} item
   * @param {number} step
   */
  #neighbour({ kind, id, row }, step) {
    const { slices, states, samples, counters, blocks } = this.session.trace;
    if (row instanceof CounterRow) {
      return counters.trackOf(id + step) === row.track.id ? id + step : undefined;
    }
    if (kind === 'frame' || kind === 'piece') return id + step;
    if (kind === 'slice') {
      return slices.lane(slices.track[id], slices.depth[id]).neighbour(id, step);
    }
    if (kind === 'state') return states.threadLane(states.utid[id]).neighbour(id, step);
    if (kind === 'run') return states.cpuLane(states.cpu[id]).neighbour(id, step);
    if (kind === 'sample') return samples.lane(samples.utid[id]).neighbour(id, step);
    return blocks.lanes[blocks.generation[id]].neighbour(id, step);
  }

  /** A place to start from, on the analysed process's first thread that has something in view. */
  #firstInView() {
    const { tree, view: { from, to }, trace: { slices, states } } = this.session;
    for (const row of tree.focus?.children ?? []) {
      if (!(row instanceof ThreadRow)) continue;
      const slice = row.laneCount ? slices.lane(row.tracks[0].id, 0).between(from, to)[0] : -1;
      const item = tree.item('slice', slice)
        ?? tree.item('state', states.threadLane(row.utid).between(from, to)[0]);
      if (item) return item;
    }
    return undefined;
  }
}
