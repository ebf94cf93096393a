// Pieces that the panels share: stacked bars, lists of facts, sortable tables.
import { appendSome, button, element, fill, percent } from '../base/dom.js';
import { formatShare, formatTime } from '../base/format.js';
/** @import { Child } from '../base/dom.js' */

/** @typedef {{name: string, time: number, color: string}} Share its colour is in CSS */

const FIRST_TABLE_ROWS = 100;

/** @param {string} color */
export function swatch(color) {
  return element('span.swatch', { style: `background: ${color}` });
}

/**
 * A bar, and a legend that says the same in words.
 * @param {Share[]} shares
 * @param {number} whole
 */
export function stackedBar(shares, whole = shares.reduce((sum, { time }) => sum + time, 0)) {
  const segments = shares.map(({ name, time, color }) => element('span', {
    title: `${name}: ${formatTime(time)}`,
    style: `width: ${percent(time / whole)}; background: ${color}`,
  }));
  const legend = shares.map(({ name, time, color }) => element('li', {}, swatch(color),
    element('span.name', { title: name }, name), element('span.number', {}, formatTime(time)),
    element('span.number.share', {}, formatShare(whole && time / whole))));
  return element('div.stacked', {}, element('div.bar', { 'aria-hidden': 'true' }, ...segments),
    element('ul.legend', {}, ...legend));
}

/** @typedef {[name: string, value: Child]} Fact one without a value is left out */

/** @param {Fact[]} facts */
export function factList(facts) {
  const list = element('dl.facts');
  fill(list, facts.flatMap(([name, value]) => (
    value ? [element('dt', {}, name), element('dd', {}, value)] : [])));
  return list;
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
export function section(title, ...content) {
  return element('section', {}, element('h3', {}, title), ...content);
}

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: T) => string | number} key to sort by; numbers from the largest down
 * @property {(row: T) => HTMLElement} cell
 */

/**
 * @template T
 * @param {T[]} rows at least one
 * @param {Column<T>[]} columns
 * @param {number} sortedBy the column at first
 */
export function sortableTable(rows, columns, sortedBy) {
  const body = element('tbody');
  const headers = columns.map(({ title, key }, position) => element(
    typeof key(rows[0]) === 'number' ? 'th.number' : 'th', { scope: 'col' },
    button('sort', () => sort(position), title)));

  /** @param {number} position */
  function sort(position) {
    const { key } = columns[position];
    const order = headers[position].getAttribute('aria-sort');
    const ascends = order ? order === 'descending' : typeof key(rows[0]) === 'string';
    for (const header of headers) header.removeAttribute('aria-sort');
    headers[position].setAttribute('aria-sort', ascends ? 'ascending' : 'descending');
    rows.sort((a, b) => (Number(key(a) > key(b)) - Number(key(a) < key(b))) * (ascends ? 1 : -1));
    body.replaceChildren();
    appendSome(body, rows, FIRST_TABLE_ROWS,
      (row) => element('tr', {}, ...columns.map(({ cell }) => cell(row))),
      (more) => element('tr', {}, element('td', {}, more)));
  }

  sort(sortedBy);
  return element('table', {}, element('thead', {}, element('tr', {}, ...headers)), body);
}
