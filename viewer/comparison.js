// The comparison page: each row before and after, with a dot for each repeat.
import { appendSome, byId, element, fill, percent } from './base/dom.js';
import { formatCount, plural, roundStep } from './base/format.js';
import { readText } from './base/parts.js';
import { notice, openPage, showNotices } from './base/shell.js';
import { differentialFlames } from './growth.js';
/** @import { Change, Comparison, Side } from './base/documents.js' */

const FIRST_ROWS = 200;
const FIRST_CAUSES = 5;

/**
 * @param {number} value
 * @param {boolean} inMs false for a metric whose name tells its unit
 */
function amount(value, inMs) {
  return `${value.toFixed(Math.abs(value) < 100 ? 2 : 1)}${inMs ? ' ms' : ''}`;
}

/**
 * Both sides on one scale, which includes zero so that a small move looks small.
 * @param {Change} change
 */
function dotPlot({ repeats, before, after, in_ms: inMs }) {
  const most = repeats.flat().reduce((a, b) => Math.max(a, b), 0);
  const least = repeats.flat().reduce((a, b) => Math.min(a, b), 0);
  const step = roundStep(Math.max(most - least, 0.01) / 10);
  const start = Math.floor(least / step) * step;
  const end = Math.max(Math.ceil(most / step) * step, start + step);
  /** @param {number} value */
  const label = (value) => element('span', {},
    `${Number(value.toPrecision(3))}${value && inMs ? ' ms' : ''}`);
  /** @type {(kind: string, value: number, title: string) => HTMLElement} */
  const mark = (kind, value, title) => element(`span.${kind}`,
    { style: `left: ${percent((value - start) / (end - start))}`,
      title: `${title}: ${amount(value, inMs)}` });
  const strips = ['before', 'after'].flatMap((side, i) => [
    element('span', {}, side),
    element(`div.strip.${side}`, {}, mark('median', [before, after][i], 'median'),
      ...repeats[i].map((value, repeat) => mark('dot', value, `repeat ${repeat + 1}`))),
  ]);
  return element('div.plot', {}, ...strips, element('div.ends', {}, label(start), label(end)));
}

/** @param {Change} change */
function tableRow(change) {
  const { location, detector, detail, ratio, p, shift, note, verdict, gates, stalls } = change;
  /** @param {number} value */
  const ms = (value) => amount(value, change.in_ms);
  /** @param {number} value */
  const signedMs = (value) => `${value < 0 ? '−' : '+'}${ms(Math.abs(value))}`;
  /** @type {(kind: string, text: string, remarks: (string | false | null)[]) => HTMLElement} */
  const cell = (kind, text, remarks) => element(`td.${kind}`, {}, text,
    element('small', {}, remarks.filter(Boolean).join(' · ')));
  /** @param {number | null} count */
  const times = (count) => count !== null && `${formatCount(count)}×`;
  return element(`tr.${verdict}${gates ? '.fails' : ''}`, {},
    cell('where', location, [change.test, detector, detail ?? change.thread,
      ...change.causes.map((cause) => `${cause.text} (${signedMs(cause.delta_ms)})`)]),
    element('td', {}, dotPlot(change)),
    cell('number', ms(change.before), [times(change.before_count)]),
    cell('number', ms(change.after), [times(change.after_count)]),
    cell('number.change', signedMs(stalls ? stalls.mean_delta_ms : change.delta_ms),
      [stalls ? `mean; ${stalls.before} → ${plural(stalls.after, 'stall')}`
        : ratio === null || change.change === 'vanished' ? change.change
          : `× ${ratio.toFixed(2)}`]),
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

/**
 * Each cause once, under the first row that it explains.
 * @param {Change[]} changes
 */
function showCauses(changes) {
  const told = new Set();
  const lines = changes.filter(({ verdict, gates }) => gates || verdict !== 'noise')
    .flatMap((change) => change.causes.map((cause) => ({ change, cause })))
    .filter(({ change, cause }) => told.size < told.add(`${change.test} ${cause.text}`).size);
  byId('causes').hidden = !lines.length;
  appendSome(byId('causes'), lines, FIRST_CAUSES, ({ change, cause }) => element('p', {},
    element('b.change', {}, `${amount(cause.before, true)} → ${amount(cause.after, true)}`),
    element('b', {}, ` ${cause.text}`), element('span.quiet', {},
      ` · ${[change.test, change.detector, change.location].filter(Boolean).join(' · ')}`)));
}

/** @param {Comparison} comparison */
function findHeadline({ comparable, gate, summary, rows }) {
  if (!comparable) return 'Not comparable: see the warnings above';
  if (gate.result === 'cannot_judge') return `Cannot judge: ${gate.reason}`;
  // A gross growth fails the gate whatever its verdict.
  const gross = rows.filter(({ gates, verdict }) => gates && verdict !== 'regressed').length;
  /** @type {Record<string, number>} */
  const counts = { 'grew grossly': gross, ...summary };
  for (const { gates, verdict } of rows) if (gates && verdict !== 'regressed') counts[verdict]--;
  counts.steady = 0;
  return Object.entries(counts).filter(([, count]) => count)
    .map(([name, count]) => `${count} ${name}`).join(', ') || 'Nothing moved';
}

openPage(async () => {
  /** @type {Comparison} */
  const comparison = JSON.parse(await readText('comparison'));
  const { before, after, warnings, floor, rows, not_compared: missing } = comparison;
  const moved = rows.filter(({ verdict, gates }) => gates || verdict !== 'steady')
    .sort((a, b) => Number(b.gates) - Number(a.gates));
  const steady = rows.filter(({ verdict, gates }) => !gates && verdict === 'steady');
  const headline = findHeadline(comparison);

  document.title = `${headline} · lagmap`;
  byId('about').textContent = after.process;
  byId('verdict').textContent = headline;
  byId('verdict').classList.toggle('fails', !comparison.comparable || moved.at(0)?.gates === true);
  showNotices(warnings.map(({ text }) => notice('Warning', text)));
  fill(byId('sides'), [describeSide('before', before), describeSide('after', after),
    element('span.quiet', {}, 'A dot is one repeat, and the bar is their median.')]);
  showCauses(moved);
  const flames = comparison.comparable
    && differentialFlames(JSON.parse(await readText('measured')));
  byId('flames').hidden = !flames;
  if (flames) byId('flames').append(flames);
  fill(byId('moved'), [moved.length > 0 && table(moved)]);
  showFolded('steady', steady.length,
    `${plural(steady.length, 'row')} steady: within ${floor.ms} ms or ${floor.pct}%`,
    [table(steady)]);
  byId('steady').toggleAttribute('open', !moved.length);
  showFolded('not-compared', missing.length, `${missing.length} not compared`,
    missing.map((each) => element('p', {}, each.test && `${each.test}: `,
      element('code', {}, each.detector),
      `: ${each.before} before, ${each.after} after`)));
  byId('page').hidden = false;
});
