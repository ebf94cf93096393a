// The details of a range: tables of its slices and of its CPU time, and flame graphs.
import { button, element } from '../base/dom.js';
import { formatCount, formatExact, formatShare, formatTime, plural } from '../base/format.js';
import { cpuTotals, sampleCalls, sliceCalls, sliceTotals } from '../trace/totals.js';
import { flameGraph } from './flame.js';
import { sortableTable } from './widgets.js';
/** @import { Scope } from '../trace/totals.js' */
/** @import { Range, Session } from './session.js' */
/** @import { Column } from './widgets.js' */

/** @typedef {{title: string, render: () => HTMLElement}} Tab */

/**
 * @template T
 * @param {string} title
 * @param {(row: T) => number} key
 * @param {(value: number) => string} format
 * @returns {Column<T>}
 */
function numberColumn(title, key, format) {
  return { title, key, cell: (row) => element('td.number', {}, format(key(row))) };
}

/**
 * In milliseconds, so that the digits line up; hovering gives every nanosecond.
 * @template T
 * @param {string} title
 * @param {(row: T) => number} key
 * @returns {Column<T>}
 */
function timeColumn(title, key) {
  return {
    title: `${title}, ms`,
    key,
    cell: (row) => element('td.number', { title: formatExact(key(row)) },
      (key(row) / 1e6).toFixed(3)),
  };
}

/**
 * @param {Session} session
 * @param {ReturnType<typeof sliceTotals>} totals
 */
function sliceTable(session, totals) {
  return sortableTable(totals, [
    {
      title: 'Slice',
      key: ({ name }) => name,
      cell: ({ name, longest }) => element('td.name', { title: name },
        button('link', () => session.goTo(session.tree.item('slice', longest)), name)),
    },
    numberColumn('Count', ({ count }) => count, formatCount),
    timeColumn('Total', ({ total }) => total),
    timeColumn('Self', ({ self }) => self),
    timeColumn('Mean', ({ total, count }) => total / count),
    timeColumn('Longest', ({ max }) => max),
  ], 2);
}

/**
 * @param {Session} session
 * @param {Range} range
 * @param {ReturnType<typeof cpuTotals>} totals
 */
function cpuTable({ trace }, { from, to }, totals) {
  /** @type {(title: string, key: (row: {utid: number}) => string) => Column<{utid: number}>} */
  const textColumn = (title, key) => (
    { title, key, cell: (row) => element('td.name', {}, key(row)) });
  return sortableTable(totals, [
    textColumn('Thread', ({ utid }) => trace.threadTitle(utid)),
    textColumn('Process', ({ utid }) => trace.processTitle(utid)),
    numberColumn('Runs', ({ count }) => count, formatCount),
    timeColumn('On CPU', ({ total }) => total),
    numberColumn('Of the range', ({ total }) => total / (to - from), formatShare),
  ], 3);
}

/**
 * Only those that have something to show.
 * @param {Session} session
 * @param {Range} range
 * @returns {Tab[]}
 */
export function rangeTabs(session, range) {
  const { trace } = session;
  /** @type {Scope} */
  const scope = { tracks: new Set(), utids: new Set(), cpus: new Set() };
  for (const row of range.rows) row.addTo(scope);
  const slices = sliceTotals(trace, range, scope);
  const threads = cpuTotals(trace, range, scope);
  const samples = sampleCalls(trace, range, scope);

  /** @type {[title: string, isShown: unknown, render: () => HTMLElement][]} */
  const tabs = [
    ['Slices', slices.length, () => sliceTable(session, slices)],
    ['CPU by thread', threads.length, () => cpuTable(session, range, threads)],
    ['Flame graph', slices.some(({ total }) => total),
      () => flameGraph(sliceCalls(trace, range, scope), formatTime)],
    ['Samples', samples.weight, () => flameGraph(samples, (count) => plural(count, 'sample'))],
  ];
  return tabs.filter(([, isShown]) => isShown).map(([title, , render]) => ({ title, render }));
}
