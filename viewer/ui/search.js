// Finds slices, and threads, whose name contains some text, whatever its case.
import { lowerBound } from '../base/arrays.js';
import { byId } from '../base/dom.js';
import { formatCount } from '../base/format.js';
/** @import { Row } from '../draw/rows.js' */
/** @import { Session } from './session.js' */

export class Search {
  #input = /** @type {HTMLInputElement} */ (byId('search'));
  /** @type {Uint32Array} in order of time */
  #slices = new Uint32Array();
  /** @type {Row[]} they come after the slices */
  #rows = [];
  /** @type {number | undefined} */
  #position;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.#input.addEventListener('input', () => this.#find(this.#input.value.trim().toLowerCase()));
    this.#input.addEventListener('keydown', (event) => {
      if (event.key === 'Escape') {
        this.#input.value = '';
        this.#find('');
        byId('scroller').focus();
      }
    });
    addEventListener('keydown', (event) => {
      const isTaken = event.target instanceof Element && event.target.closest('button, summary');
      if (event.key === 'Enter' && !isTaken) this.#step(event.shiftKey ? -1 : 1);
    });
  }

  /** @param {string} query */
  #find(query) {
    const { tree, trace: { slices, columns } } = this.session;
    /** @param {string} text */
    const isMatch = (text) => query !== '' && text.toLowerCase().includes(query);
    const matches = Uint8Array.from(columns.texts, (text) => Number(isMatch(text)));
    const ids = new Uint32Array(slices.count);
    let count = 0;
    for (let id = 0; id < slices.count; id++) if (matches[slices.name[id]]) ids[count++] = id;
    this.#slices = ids.subarray(0, count);
    this.#rows = tree.rows.filter((row) => isMatch(`${row.title} ${row.remark}`));
    this.#position = undefined;
    tree.style.matches = count ? matches : undefined;
    this.session.tell('paint');
    this.#showCount();
  }

  get #count() {
    return this.#slices.length + this.#rows.length;
  }

  #showCount() {
    const place = this.#position === undefined ? '' : `${formatCount(this.#position + 1)} of `;
    const count = this.#count ? `${place}${formatCount(this.#count)}` : 'none';
    byId('matches').textContent = this.#input.value.trim() && count;
  }

  /**
   * The first step goes to the first match in view, or after it.
   * @param {number} step
   */
  #step(step) {
    const { session } = this;
    const { tree, trace, view } = session;
    if (!this.#count) return;
    const first = lowerBound(this.#slices, lowerBound(trace.slices.ts, view.from));
    const next = this.#position === undefined ? first + Math.min(step, 0) : this.#position + step;
    this.#position = (next + this.#count) % this.#count;
    const row = this.#rows[this.#position - this.#slices.length];
    if (row) {
      const [from, to] = [Math.max(view.from, 0), Math.min(view.to, trace.end)].map(Math.round);
      row.isOpen = true;
      session.goTo({ kind: 'range', from, to, rows: [row] });
    } else {
      session.goTo(tree.item('slice', this.#slices[this.#position]));
    }
    this.#showCount();
  }
}
