// The details of a range: tables of its slices, CPU time, states and counters, and flame graphs.
import { button, element, nameOf } from '../base/dom.js';
import { formatCount, formatShare } from '../base/format.js';
import { PART_NAMES } from '../trace/states.js';
import { counterTotals, cpuTotals, sliceTotals, stateTotals } from '../trace/totals.js';
import { flames, stretchOn } from './flames.js';
import { numberColumn, sortableTable, timeColumn } from './widgets.js';
/** @import { Scope } from '../trace/totals.js' */
/** @import { Range, Session } from './session.js' */
/** @import { Column } from './widgets.js' */

/**
 * @template T
 * @param {string} title
 * @param {(row: T) => string} key
 * @returns {Column<T>}
 */
function textColumn(title, key) {
  return { title, key, cell: (row) => element('td.name', { title: key(row) }, nameOf(key(row))) };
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
        button('link', () => session.goTo(session.tree.item('slice', longest)), nameOf(name))),
    },
    numberColumn('Count', ({ count }) => count, formatCount),
    timeColumn('Total', ({ total }) => total),
    timeColumn('Self', ({ self }) => self),
    timeColumn('Mean', ({ total, count }) => total / count),
    timeColumn('Longest', ({ max }) => max),
  ], { column: 2, ascends: false });
}

/**
 * @param {Session} session
 * @param {Range} range
 * @param {ReturnType<typeof cpuTotals>} totals
 */
function cpuTable({ trace }, { from, to }, totals) {
  return sortableTable(totals, [
    textColumn('Thread', ({ utid }) => trace.threadTitle(utid)),
    textColumn('Process', ({ utid }) => trace.processTitle(utid)),
    numberColumn('Runs', ({ count }) => count, formatCount),
    timeColumn('On CPU', ({ total }) => total),
    numberColumn('Of the range', ({ total }) => total / (to - from), formatShare),
  ], { column: 3, ascends: false });
}

/**
 * @param {Session} session
 * @param {Range} range
 * @param {number[]} utids
 */
function stateTable({ trace }, range, utids) {
  const rows = utids.map((utid) => {
    /** @type {Record<string, number>} */
    const parts = { unknown: range.to - range.from };
    for (const { kind, time } of stateTotals(trace, range, utid).totals) {
      parts[kind.part] = (parts[kind.part] ?? 0) + time;
      parts.unknown -= time;
    }
    return { utid, parts };
  });
  /** @type {Column<typeof rows[0]>[]} */
  const columns = [...PART_NAMES]
    .filter(([part], place) => !place || rows.some(({ parts }) => parts[part]))
    .map(([part, name]) => timeColumn(name, ({ parts }) => parts[part] ?? 0));
  columns.unshift(textColumn('Thread', ({ utid }) => trace.threadTitle(utid)));
  return sortableTable(rows, columns, { column: 1, ascends: false });
}

/**
 * @param {Session} session
 * @param {ReturnType<typeof counterTotals>} totals
 */
function counterTable({ tree }, totals) {
  /** @type {(title: string, key: (row: typeof totals[0]) => number) => Column<typeof totals[0]>} */
  const value = (title, key) => numberColumn(title, key, (each, { series }) => series.format(each));
  return sortableTable(totals, [
    textColumn('Counter', ({ track }) => tree.counterRows.get(track)?.title ?? ''),
    numberColumn('Values', ({ count }) => count, formatCount),
    value('First', ({ first }) => first), value('Last', ({ last }) => last),
    value('Least', ({ least }) => least), value('Mean', ({ mean }) => mean),
    value('Most', ({ most }) => most),
  ], { column: 1, ascends: false });
}

/**
 * Only those that have something to show.
 * @param {Session} session
 * @param {Range} range
 */
export function rangeTabs(session, range) {
  const { trace } = session;
  const { from, to } = range;
  /** @type {Scope} */
  const scope = { tracks: new Set(), utids: new Set(), cpus: new Set(), counters: new Set() };
  for (const row of range.rows) row.addTo(scope);
  const slices = sliceTotals(trace, range, scope);
  const threads = cpuTotals(trace, range, scope);
  const counters = counterTotals(trace, range, scope);
  const utids = [...scope.utids].filter((utid) => trace.states.onThread(utid).length);
  const onThreads = [...scope.utids].map((utid) => stretchOn(session, utid, range));
  const taken = new Set(onThreads.flatMap(({ tracks }) => tracks));
  const others = [...scope.tracks].filter((track) => !taken.has(track));
  const stretches = [...onThreads, { utid: -1, tracks: others, from, to }];

  /** @type {[title: string, isShown: unknown, render: () => HTMLElement][]} */
  const tabs = [
    ['Slices', slices.length, () => sliceTable(session, slices)],
    ['CPU by thread', threads.length, () => cpuTable(session, range, threads)],
    ['States', utids.length, () => stateTable(session, range, utids)],
    ['Counters', counters.length, () => counterTable(session, counters)],
    ['Flame graph', to > from && (slices.length || scope.utids.size),
      () => flames(session, stretches)],
  ];
  const shown = tabs.filter(([, isShown]) => isShown)
    .map(([title, , render]) => ({ title, render }));
  return shown.length ? shown
    : [{ title: 'Slices', render: () => element('p.quiet', {}, 'These rows have nothing here.') }];
}
