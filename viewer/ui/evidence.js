// From a row of the report to the place in the trace where it was at its worst.
/** @import { Finding, Span } from '../base/documents.js' */
/** @import { Selection, Session } from './session.js' */

/**
 * The name with its numbers folded, as src/analysis/family.h has it.
 * @param {string} name
 */
function family(name) {
  return name.replace(/0x[\da-f]+|\d+/gi, (number) => (/^0x/i.test(number) ? '0x#' : '#'));
}

/**
 * The analysed process's longest slice in the window that has a name, or is of that family.
 * @param {Session} session
 * @param {string} name
 */
function longestNamed({ trace, tree }, name) {
  const { slices, columns, manifest: { window } } = trace;
  const isNamed = columns.texts
    .map((text) => text === name || (name.includes('#') && family(text) === name));
  let longest = -1;
  let most = -1;
  for (let id = 0; id < slices.count && slices.ts[id] <= window.to; id++) {
    if (!isNamed[slices.name[id]] || slices.end[id] < window.from) continue;
    const time = (slices.isUnfinished[id] ? window.to : slices.end[id]) - slices.ts[id];
    const isOwn = tree.sliceRows.get(slices.track[id])?.parent === tree.focus;
    if (isOwn && time > most) [longest, most] = [id, time];
  }
  return tree.item('slice', longest);
}

/**
 * The state that a span lies in, else the span itself.
 * @param {Session} session
 * @param {Span} span
 * @param {number} utid
 * @returns {Selection}
 */
function onThread({ trace: { states }, tree }, { from, to }, utid) {
  const row = tree.threadRows.get(utid);
  const state = row && tree.item('state', states.at(utid, from) ?? -1);
  return state && state.to >= to ? state : { kind: 'range', from, to, rows: [row ?? tree.root] };
}

/**
 * @param {Session} session
 * @param {Finding} finding
 * @returns {{selection: Selection, span: Span} | undefined} undefined if this repeat lacks it
 */
export function findEvidence(session, { worst, location }) {
  if (!worst) return undefined;
  const { tree, trace: { manifest: { window } } } = session;
  const { slice, from, to, utid = -1 } = worst;
  if (from !== undefined && to !== undefined) {
    return { selection: onThread(session, { from, to }, utid), span: { from, to } };
  }
  const item = slice === undefined ? longestNamed(session, location) : tree.item('slice', slice);
  if (item) return { selection: item, span: item };
  const threads = tree.focus?.children
    .filter(({ title }) => title === location || family(title) === location);
  const rows = threads?.length ? threads : [tree.focus ?? tree.root];
  return { selection: { kind: 'range', ...window, rows }, span: window };
}
