// Pieces that the panels share: stacked bars, lists of facts, sortable tables.
import { appendSome, button, element, fill, nameOf, percent } from '../base/dom.js';
import { formatExact, formatShare, formatTime } from '../base/format.js';
/** @import { Child } from '../base/dom.js' */

/** @typedef {{name: string, time: number, color: string, action?: () => void}} Share */

const FIRST_TABLE_ROWS = 100;
const MOST_ROWS_BEFORE = 2000;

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
  const segments = shares.map(({ name, time, color, action }) => {
    const segment = element('span', {
      title: `${name}: ${formatTime(time)}`,
      style: `width: ${percent(time / whole)}; background: ${color}`,
    });
    if (action) segment.addEventListener('click', action);
    return segment;
  });
  const legend = shares.map(({ name, time, color, action }) => {
    const parts = [swatch(color), nameOf(name), element('span.number', {}, formatTime(time)),
      element('span.number.share', {}, formatShare(whole && time / whole))];
    return element('li', { title: name }, ...action ? [button('part', action, ...parts)] : parts);
  });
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

/** @typedef {{column: number, ascends: boolean}} Order */

/**
 * @template T
 * @param {string} title
 * @param {(row: T) => number} key
 * @param {(value: number, row: T) => string} format
 * @returns {Column<T>}
 */
export function numberColumn(title, key, format) {
  return { title, key, cell: (row) => element('td.number', {}, format(key(row), row)) };
}

/**
 * In milliseconds, so that the digits line up; hovering gives every nanosecond.
 * @template T
 * @param {string} title
 * @param {(row: T) => number} key
 * @returns {Column<T>}
 */
export function timeColumn(title, key) {
  return {
    title: `${title}, ms`,
    key,
    cell: (row) => element('td.number', { title: formatExact(key(row)) },
      (key(row) / 1e6).toFixed(3)),
  };
}

/**
 * @template T
 * @param {T[]} rows
 * @param {Column<T>[]} columns
 * @param {Order} order
 */
export function sortRows(rows, columns, { column, ascends }) {
  const { key } = columns[column];
  rows.sort((a, b) => (Number(key(a) > key(b)) - Number(key(a) < key(b))) * (ascends ? 1 : -1));
}

/**
 * Sorts the rows in place, and keeps `order` up to date.
 * @template T
 * @param {T[]} rows at least one
 * @param {Column<T>[]} columns
 * @param {Order} order
 * @param {T} [current] a row that must be shown
 */
export function sortableTable(rows, columns, order, current) {
  const body = element('tbody');
  const headers = columns.map(({ title, key }, position) => {
    const isNumber = typeof key(rows[0]) === 'number';
    return element(isNumber ? 'th.number' : 'th', { scope: 'col' }, button('sort', () => {
      order.ascends = order.column === position ? !order.ascends : !isNumber || title === 'Start';
      order.column = position;
      show();
    }, title));
  });

  function show() {
    for (const header of headers) header.removeAttribute('aria-sort');
    headers[order.column].setAttribute('aria-sort', order.ascends ? 'ascending' : 'descending');
    sortRows(rows, columns, order);
    body.replaceChildren();
    const place = Math.min(current ? rows.indexOf(current) : 0, MOST_ROWS_BEFORE);
    appendSome(body, rows, FIRST_TABLE_ROWS + place,
      (row) => element('tr', {}, ...columns.map(({ cell }) => cell(row))),
      (more) => element('tr', {}, element('td', {}, more)));
  }

  show();
  return element('table', {}, element('thead', {}, element('tr', {}, ...headers)), body);
}
