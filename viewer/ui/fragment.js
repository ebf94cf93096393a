// Keeps all that the reader sees in the URL's fragment, so that a link leads to the same sight and
// Back undoes a jump. docs/view.md lists the keys.
import { byId, element, fill } from '../base/dom.js';
import { flameChoices } from '../base/flame.js';
import { notice } from '../base/shell.js';
import { flameMode } from './flames.js';
/** @import { ItemKind, Row } from '../draw/rows.js' */
/** @import { Question } from '../trace/why.js' */
/** @import { List } from './lists.js' */
/** @import { Search } from './search.js' */
/** @import { Selection, Session } from './session.js' */
/** @import { Stage } from './stage.js' */

/** Browsers limit how often the URL may change. */
const QUIET_MS = 150;

/** Jumps that follow each other faster, as from a key that is held, are one. */
const ONE_JUMP_MS = 80;

/** @type {ItemKind[]} */
const ITEM_KINDS = ['slice', 'state', 'run', 'value', 'sample', 'block', 'frame', 'piece'];

/** @type {Record<Question['kind'], string>} */
const QUESTION_KEYS = { episode: 'episode', slice: 'why', range: 'stretch' };

/** @param {Iterable<Row>} rows */
function keysOf(rows) {
  return [...rows].map(({ key }) => key);
}

export class Fragment {
  #timer = 0;
  #lastJump = -Infinity;

  /**
   * @param {Session} session
   * @param {Stage} stage
   * @param {Search} search
   * @param {List[]} lists
   * @param {() => void} showFirst what the page opens on without a link
   */
  constructor(session, stage, search, lists, showFirst) {
    this.session = session;
    this.stage = stage;
    this.search = search;
    this.lists = lists;
    this.showFirst = showFirst;
    /** By key: whether a row is open at first. */
    this.defaults = session.tree.rows.map((row) => row.isOpen);
    this.#read();
    addEventListener('popstate', () => this.#read());
    const writeSoon = () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#write(), QUIET_MS);
    };
    session.on(['view', 'selection', 'rows', 'scroll', 'paint', 'panel'], writeSoon);
    for (const type of ['click', 'input']) byId('details').addEventListener(type, writeSoon);
    session.on(['jump'], () => {
      if (performance.now() - this.#lastJump > ONE_JUMP_MS) {
        this.#write();
        history.pushState(null, '', location.hash);
      }
      this.#lastJump = performance.now();
    });
    writeSoon();
  }

  #write() {
    const { view, selection, marks, pinned, tree, chain, list, tab } = this.session;
    const { layout, showsSelection } = this.stage;
    /** @type {Record<string, (number | string)[]>} */
    const lists = { view: [view.from, view.to].map(Math.round) };
    if (chain) lists[QUESTION_KEYS[chain.answer.question.kind]] = chain.answer.question.ids;
    if (selection?.kind === 'range') {
      lists.range = [selection.from, selection.to];
      lists.rows = keysOf(selection.rows.filter((row) => row !== tree.root));
    } else if (selection) {
      lists[selection.kind] = [selection.id];
    }
    if (list) {
      lists.list = [this.lists.indexOf(list), list.order.column, Number(list.order.ascends),
        list.current ? list.entries.indexOf(list.current) : -1];
    }
    lists.marks = marks.flatMap(({ from, to }) => [from, to]);
    lists.pinned = keysOf(pinned);
    lists.toggled = keysOf(tree.rows.filter((row) => row.isOpen !== this.defaults[row.key]));
    // A row and not a height, since rows are as tall as the window lets them be.
    const [first] = layout.scrolling();
    if (first) lists.top = [first.row.key, layout.pinnedHeight - first.y, Number(showsSelection)];
    const isFlame = tab === 'Flame graph';
    const texts = {
      search: this.search.text, tab, flame: isFlame && flameMode.title,
      inverted: isFlame && flameChoices.isInverted && 1, find: isFlame && flameChoices.query,
    };
    for (const [key, text] of Object.entries(texts)) {
      // Half of a surrogate pair cannot be encoded.
      if (text) lists[key] = [new URLSearchParams({ '': String(text) }).toString().slice(1)];
    }
    const parts = Object.entries(lists).filter(([, values]) => values.length);
    history.replaceState(null, '', `#${parts.map((part) => part.join('=')).join('&')}`);
  }

  /** Whatever makes no sense for this trace is passed over, and a notice says so. */
  #read() {
    const { session, stage } = this;
    const { tree, trace } = session;
    clearTimeout(this.#timer);
    const parameters = new URLSearchParams(location.hash.slice(1));
    /** @param {string} key */
    const numbers = (key) => (parameters.get(key) ?? '').split(',').filter(Boolean).map(Number)
      .filter(Number.isSafeInteger);
    /** @param {string} key */
    const rows = (key) => numbers(key).flatMap((number) => tree.rows[number] ?? []);
    /** @param {string} key */
    const spans = (key) => numbers(key)
      .flatMap((to, i, all) => (i % 2 ? { from: all[i - 1], to } : []))
      .filter(({ from, to }) => from <= to && to >= 0 && from <= trace.end);

    const toggled = new Set(rows('toggled').filter((row) => row.canFold));
    for (const row of tree.rows) row.isOpen = this.defaults[row.key] !== toggled.has(row);
    session.pinned = new Set(rows('pinned').filter((row) => row !== tree.pathRow));
    session.marks = spans('marks');
    this.search.text = parameters.get('search') ?? '';
    flameMode.title = parameters.get('flame') ?? flameMode.title;
    flameChoices.isInverted = parameters.has('inverted');
    flameChoices.query = parameters.get('find') ?? '';

    const [place, column, ascends, current] = numbers('list');
    session.list = this.lists[place];
    session.list?.restore(column, ascends > 0, current);
    session.selection = undefined;
    const question = this.#questionIn(numbers);
    const shown = session.chain?.answer.question;
    if (JSON.stringify(question) !== JSON.stringify(shown)) session.ask(question);
    const [range] = spans('range');
    /** @type {Selection | undefined} */
    const selection = range
      ? { kind: 'range', ...range, rows: rows('rows').length ? rows('rows') : [tree.root] }
      : ITEM_KINDS.map((kind) => tree.item(kind, numbers(kind)[0] ?? -1)).find(Boolean);
    session.selection = selection;
    session.tab = parameters.get('tab') ?? (question && !parameters.has('top') ? 'Causes' : '');
    session.tell('selection');
    session.tell('rows');

    const [view] = spans('view');
    const span = session.chain?.span ?? selection;
    if (view) session.show(view.from, view.to);
    else if (span) session.fit(span);
    else this.showFirst();
    const [key, offset = 0, showsSelection = 1] = numbers('top');
    stage.scrollToRow(tree.rows[key], offset);
    if (showsSelection) session.reveal();

    const understood = [view && 'view', selection?.kind, question && QUESTION_KEYS[question.kind]];
    const lacking = ['view', 'range', ...ITEM_KINDS, ...Object.values(QUESTION_KEYS)]
      .filter((name) => parameters.has(name) && !understood.includes(name));
    fill(byId('link-notice'), lacking.map((name) => notice('The link does not fit this trace',
      'it has no', element('code', {}, `${name}=${parameters.get(name)?.slice(0, 60)}`))));
  }

  /**
   * @param {(key: string) => number[]} numbers
   * @returns {Question | undefined}
   */
  #questionIn(numbers) {
    const { session } = this;
    const { trace, tree } = session;
    const [[episode], [slice], [utid, from, to]] = ['episode', 'why', 'stretch'].map(numbers);
    if (episode in trace.episodes) return { kind: 'episode', ids: [episode] };
    const item = tree.item('slice', slice ?? -1);
    if (item) return session.questionOf(item);
    return utid in trace.threads && from >= 0 && to > from && to <= trace.end
      ? { kind: 'range', ids: [utid, from, to] } : undefined;
  }
}
