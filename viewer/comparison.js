// The comparison page: each row before and after, with a dot for each repeat.
import { appendSome, byId, element, fill, percent } from './base/dom.js';
import { formatCount, plural, roundStep } from './base/format.js';
import { readText } from './base/parts.js';
import { notice, openPage, showNotices } from './base/shell.js';
/** @import { Change, Comparison, Side } from './base/documents.js' */

const FIRST_ROWS = 200;

/** @param {number} value */
function ms(value) {
  return `${value.toFixed(Math.abs(value) < 100 ? 2 : 1)} ms`;
}

/** @param {number} value */
function signedMs(value) {
  return `${value < 0 ? '−' : '+'}${ms(Math.abs(value))}`;
}

/**
 * Both sides on one scale, which starts at zero so that a small move looks small.
 * @param {Change} change
 */
function dotPlot({ repeats, before, after }) {
  const most = repeats.flat().reduce((a, b) => Math.max(a, b), 0.01);
  const step = roundStep(most / 10);
  const end = Math.ceil(most / step) * step;
  /** @type {(kind: string, value: number, title: string) => HTMLElement} */
  const mark = (kind, value, title) => element(`span.${kind}`,
    { style: `left: ${percent(value / end)}`, title: `${title}: ${ms(value)}` });
  const strips = ['before', 'after'].flatMap((side, i) => [
    element('span', {}, side),
    element(`div.strip.${side}`, {}, mark('median', [before, after][i], 'median'),
      ...repeats[i].map((value, repeat) => mark('dot', value, `repeat ${repeat + 1}`))),
  ]);
  return element('div.plot', {}, ...strips, element('div.ends', {}, element('span', {}, '0'),
    element('span', {}, `${Number(end.toPrecision(3))} ms`)));
}

/** @param {Change} change */
function tableRow(change) {
  const { location, detector, detail, ratio, p, shift, note, verdict, gates } = change;
  /** @type {(kind: string, text: string, remarks: (string | false | null)[]) => HTMLElement} */
  const cell = (kind, text, remarks) => element(`td.${kind}`, {}, text,
    element('small', {}, remarks.filter(Boolean).join(' · ')));
  /** @param {number | null} count */
  const times = (count) => count !== null && `${formatCount(count)}×`;
  return element(`tr.${verdict}`, {},
    cell('where', location, [detector, detail]),
    element('td', {}, dotPlot(change)),
    cell('number', ms(change.before), [times(change.before_count)]),
    cell('number', ms(change.after), [times(change.after_count)]),
    cell('number.change', signedMs(change.delta_ms),
      [ratio === null || change.change === 'vanished' ? change.change : `× ${ratio.toFixed(2)}`]),
    cell('verdict', gates ? `${verdict}, fails the gate` : verdict, [
      p !== null && (p < 0.001 ? 'p < 0.001' : `p = ${p.toFixed(3)}`),
      shift && `95%: ${signedMs(shift.low_ms)} to ${signedMs(shift.high_ms)}`, note]));
}

/** @param {Change[]} changes */
function table(changes) {
  const headers = ['th Where', 'th Repeats', 'th.number Before', 'th.number After',
    'th.number Change', 'th Verdict'].map((words) => words.split(' '))
    .map(([tag, title]) => element(tag, { scope: 'col' }, title));
  return element('table', {}, element('thead', {}, element('tr', {}, ...headers)),
    appendSome(element('tbody'), changes, FIRST_ROWS, tableRow,
      (more) => element('tr', {}, element('td', {}, more))));
}

/**
 * @param {string} name
 * @param {Side} side
 */
function describeSide(name, { source, runs }) {
  return element(`span.${name}`, {}, element('span.dot'), ` ${name}: `, element('code', {}, source),
    runs !== null && `, ${plural(runs, 'repeat')}`);
}

/**
 * @param {string} id
 * @param {number} count
 * @param {string} summary
 * @param {HTMLElement[]} content
 */
function showFolded(id, count, summary, content) {
  byId(id).hidden = !count;
  fill(byId(id), [element('summary', {}, summary), ...content]);
}

openPage(async () => {
  /** @type {Comparison} */
  const comparison = JSON.parse(await readText('comparison'));
  const { before, after, warnings, summary, floor, rows, not_compared: missing } = comparison;
  const moved = rows.filter(({ verdict }) => verdict !== 'steady');
  const steady = rows.filter(({ verdict }) => verdict === 'steady');
  const counts = Object.entries(summary).filter(([name, count]) => count && name !== 'steady');
  const headline = counts.map(([name, count]) => `${count} ${name}`).join(', ')
    || (rows.length ? 'Nothing moved' : 'Nothing could be compared');

  document.title = `${headline} · lagmap`;
  byId('about').textContent = after.process;
  byId('verdict').textContent = headline;
  showNotices(warnings.map(({ text }) => notice('Warning', text)));
  fill(byId('sides'), [describeSide('before', before), describeSide('after', after),
    element('span.quiet', {}, 'A dot is one repeat, and the bar is their median.')]);
  fill(byId('moved'), [moved.length > 0 && table(moved)]);
  showFolded('steady', steady.length,
    `${plural(steady.length, 'row')} steady: within ${floor.ms} ms or ${floor.pct}%`,
    [table(steady)]);
  byId('steady').toggleAttribute('open', !moved.length);
  showFolded('not-compared', missing.length, `${missing.length} not compared`,
    missing.map((each) => element('p', {}, element('code', {}, each.detector),
      `: ${each.before} before, ${each.after} after`)));
  byId('page').hidden = false;
});
