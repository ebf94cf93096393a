// Finds what is drawn under a label that contains some text, whatever its case: slices, also by
// their arguments, then frames, missed blocks, thread states and rows.
import { lowerBound } from '../base/arrays.js';
import { byId } from '../base/dom.js';
import { formatCount } from '../base/format.js';
/** @import { ItemKind } from '../draw/rows.js' */
/** @import { Session } from './session.js' */

/**
 * @param {number} count
 * @param {(id: number) => unknown} isWanted
 */
function idsBelow(count, isWanted) {
  const ids = new Uint32Array(count);
  let found = 0;
  for (let id = 0; id < count; id++) if (isWanted(id)) ids[found++] = id;
  return ids.slice(0, found);
}

export class Search {
  #input = /** @type {HTMLInputElement} */ (byId('search'));
  /** @type {[ItemKind | 'row', Uint32Array][]} */
  #found = [];
  /** @type {number | undefined} */
  #position;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.#input.addEventListener('input', () => this.#find());
    // The search stays, and the keys are the timeline's again.
    this.#input.addEventListener('keydown', ({ key }) => {
      if (key === 'Escape' || (key === 'Enter' && this.#count)) byId('scroller').focus();
    });
    addEventListener('keydown', (event) => {
      const isTaken = event.target instanceof Element
        && event.target.closest('button, summary, #details input');
      if (event.key === 'Enter' && !isTaken) this.#step(event.shiftKey ? -1 : 1);
    });
    byId('previous-match').addEventListener('click', () => this.#step(-1));
    byId('next-match').addEventListener('click', () => this.#step(1));
    byId('clear-search').addEventListener('click', () => {
      this.text = '';
    });
  }

  get text() {
    return this.#input.value;
  }

  set text(text) {
    if (text === this.text) return;
    this.#input.value = text;
    this.#find();
  }

  /**
   * By slice.
   * @param {string} query
   */
  #matchSlices(query) {
    const { tree: { style }, trace: { slices, columns, args } } = this.session;
    const texts = columns.matches(query);
    const found = new Uint8Array(slices.count);
    for (let id = 0; id < slices.count; id++) {
      const isRelabelled = slices.isUnfinished[id] || slices.name[id] < 0;
      found[id] = isRelabelled ? Number(style.label(id).toLowerCase().includes(query))
        : texts[slices.name[id]];
    }
    for (const id of slices.jank.keys()) {
      found[id] |= Number(style.label(id).toLowerCase().includes(query));
    }
    args.find(query, found);
    return found;
  }

  #find() {
    const { tree, trace: { states, blocks, frames } } = this.session;
    const query = this.text.trim().toLowerCase();
    /** @param {string} text */
    const isMatch = (text = '') => text.toLowerCase().includes(query);
    const slices = query ? this.#matchSlices(query) : undefined;
    const kinds = states.kinds.map(({ name, blockedIn, part }) => isMatch(blockedIn)
      || (part !== 'sleeping' && part !== 'other' && isMatch(name)));
    const causes = blocks.causes.map(({ name }, cause) => cause && isMatch(name));
    this.#found = !slices ? [] : [
      ['slice', idsBelow(slices.length, (id) => slices[id])],
      ['frame', idsBelow(frames.ts.length, (id) => frames.isEstimate[id]
        && isMatch(tree.frameRows.get(frames.upid[id])?.label(id)))],
      ['block', idsBelow(blocks.ts.length, (id) => causes[blocks.cause[id]])],
      ['row', idsBelow(tree.rows.length - 1,
        (key) => isMatch(`${tree.rows[key].title} ${tree.rows[key].remark}`))],
      ['state', idsBelow(kinds.includes(true) ? states.count : 0, (id) => kinds[states.kind[id]])],
    ];
    this.#position = undefined;
    tree.style.matches = slices?.includes(1) ? slices : undefined;
    this.session.tell('paint');
    this.#showCount();
  }

  get #count() {
    return this.#found.reduce((sum, [, ids]) => sum + ids.length, 0);
  }

  #showCount() {
    const place = this.#position === undefined ? '' : `${formatCount(this.#position + 1)} of `;
    byId('matches').textContent = this.#count ? `${place}${formatCount(this.#count)}` : 'none';
    byId('search-tools').hidden = !this.text.trim();
  }

  /**
   * The first step goes to the first slice in view, or after it.
   * @param {number} step
   */
  #step(step) {
    const { session } = this;
    const { tree, trace, view } = session;
    if (!this.#count) return;
    const first = lowerBound(this.#found[0][1], lowerBound(trace.slices.ts, view.from));
    const next = this.#position === undefined ? first + Math.min(step, 0) : this.#position + step;
    let at = this.#position = (next + this.#count) % this.#count;
    const [kind, ids] = /** @type {[ItemKind | 'row', Uint32Array]} */ (
      this.#found.find(([, { length }]) => at < length || (at -= length) < 0));
    if (kind === 'row') {
      const row = tree.rows[ids[at]];
      const [from, to] = [Math.max(view.from, 0), Math.min(view.to, trace.end)].map(Math.round);
      row.isOpen = true;
      session.goTo({ kind: 'range', from, to, rows: [row] });
    } else {
      session.goTo(tree.item(kind, ids[at]));
    }
    this.#showCount();
  }
}
