// Keeps the view and the selection in the URL's fragment, so that a link leads to the same sight.
// docs/view.md lists the keys.
/** @import { ItemKind, Row } from '../draw/rows.js' */
/** @import { Selection, Session } from './session.js' */
/** @import { Stage } from './stage.js' */

/** Browsers limit how often the URL may change. */
const QUIET_MS = 150;

/** @type {ItemKind[]} */
const ITEM_KINDS = ['slice', 'state', 'run', 'value', 'sample', 'block'];

/** @param {Iterable<Row>} rows */
function keysOf(rows) {
  return [...rows].map(({ key }) => key);
}

export class Fragment {
  #timer = 0;

  /**
   * @param {Session} session
   * @param {Stage} stage
   */
  constructor(session, stage) {
    this.session = session;
    this.stage = stage;
    /** By key: whether a row is open at first. */
    this.defaults = session.tree.rows.map((row) => row.isOpen);
    if (location.hash) this.#read(location.hash);
    // By the time of the event, a pending write may have replaced location.hash.
    addEventListener('hashchange', ({ newURL }) => this.#read(new URL(newURL).hash));
    session.on(['view', 'selection', 'rows', 'scroll', 'paint'], () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#write(), QUIET_MS);
    });
  }

  #write() {
    const { view, selection, marks, pinned, tree } = this.session;
    /** @type {Record<string, number[]>} */
    const lists = { view: [view.from, view.to].map(Math.round) };
    if (selection?.kind === 'range') {
      lists.range = [selection.from, selection.to];
      lists.rows = keysOf(selection.rows.filter((row) => row !== tree.root));
    } else if (selection) {
      lists[selection.kind] = [selection.id];
    }
    lists.marks = marks.flatMap(({ from, to }) => [from, to]);
    lists.pinned = keysOf(pinned);
    lists.toggled = keysOf(tree.rows.filter((row) => row.isOpen !== this.defaults[row.key]));
    lists.top = [this.stage.layout.scrollTop].filter(Boolean);
    const parts = Object.entries(lists).filter(([, list]) => list.length);
    history.replaceState(null, '', `#${parts.map(([key, list]) => `${key}=${list}`).join('&')}`);
  }

  /**
   * Whatever makes no sense for this trace is passed over.
   * @param {string} hash
   */
  #read(hash) {
    const { session } = this;
    const { tree } = session;
    const parameters = new URLSearchParams(hash.slice(1));
    /** @param {string} key */
    const numbers = (key) => (parameters.get(key) ?? '').split(',').filter(Boolean).map(Number)
      .filter(Number.isSafeInteger);
    /** @param {string} key */
    const rows = (key) => numbers(key).flatMap((number) => tree.rows[number] ?? []);
    /** @param {string} key */
    const spans = (key) => numbers(key)
      .flatMap((to, i, all) => (i % 2 && all[i - 1] <= to ? { from: all[i - 1], to } : []));

    const toggled = new Set(rows('toggled').filter((row) => row.canFold));
    for (const row of tree.rows) row.isOpen = this.defaults[row.key] !== toggled.has(row);
    session.pinned = new Set(rows('pinned'));
    session.marks = spans('marks');

    const [range] = spans('range');
    /** @type {Selection | undefined} */
    const selection = range
      ? { kind: 'range', ...range, rows: rows('rows').length ? rows('rows') : [tree.root] }
      : ITEM_KINDS.map((kind) => tree.item(kind, numbers(kind)[0] ?? -1)).find(Boolean);
    session.select(selection);
    session.tell('rows');
    const [view] = spans('view');
    this.stage.scrollTo(numbers('top')[0] ?? 0);
    if (view) session.show(view.from, view.to);
    else if (selection) session.fit(selection);
    if (!view || !parameters.has('top')) session.reveal();
  }
}
