// The differential flame graph of a comparison, from the causes that each side's report has summed.
import { entry } from './base/arrays.js';
import { Call } from './base/call.js';
import { button, element, fill } from './base/dom.js';
import { flameGraph } from './base/flame.js';
import { formatMs } from './base/format.js';
/** @import { Measured } from './base/documents.js' */

/** By a row's `detail`; see src/analysis/measures.h. */
const SCOPES = new Map([
  ['startup', 'Launch'], ['full_display', 'Until full display'], ['run_time', 'Run time'],
  ['window', 'Window'], ['frames', 'Frames'], ['section', 'Threads'], ['unmarked', 'Threads'],
  ['async', 'Async sections'], ['episodes', 'Episodes'],
]);

const KINDS = new Map([
  ['memory', 'works on memory'], ['interrupt', 'is interrupted'], ['throttled', 'is throttled'],
  ['wakeup', 'wakes up'], ['stopped', 'is stopped'], ['gpu', 'waits for the GPU'],
  ['io', 'waits for storage'], ['sleep', 'sleeps'], ['kernel', 'is blocked in the kernel'],
  ['unknown', 'cannot be followed'],
]);

/**
 * From the thread and the section that waited to where the time went.
 * @param {Record<string, unknown>} row
 */
function pathOf({ detail, location, waiter, link, culprit, kind, section }) {
  const isSection = detail === 'section' || detail === 'async';
  const other = link === 'cpu' ? 'its CPU is held by' : link === 'frame' ? 'drawn by' : 'waits for';
  return [
    waiter, isSection && location, link && `[${other} ${culprit}]`,
    (link || section !== location) && section,
    KINDS.has(String(kind)) && `[${KINDS.get(String(kind))}]`,
  ].filter(Boolean).map(String);
}

/**
 * Widens each call to hold its callees. What a thread ran outside any section, which is all of a
 * profile, has functions and no cause's row.
 * @param {Call} call
 */
function cover(call) {
  const callees = [...call.callees.values()];
  callees.forEach(cover);
  for (const side of /** @type {const} */ (['weight', 'before'])) {
    call[side] = Math.max(call[side], callees.reduce((sum, callee) => sum + callee[side], 0));
  }
}

/**
 * Means add up, which medians would not.
 * @param {Measured[][]} sides before and after, each with an entry for every test
 */
function treesOf(sides) {
  /** @type {Map<string, Call>} */
  const trees = new Map();
  sides.forEach((tests, isAfter) => {
    for (const { test, measures } of tests) {
      const hasCauses = measures.some(({ name, rows }) => name === 'causes'
        && rows.some(({ detail }) => detail === 'section'));
      for (const { name, runs, rows } of measures) {
        for (const row of rows) {
          const isPlain = name === 'sections';
          if (isPlain && (hasCauses || row.detail)) continue;
          const title = [test, isPlain ? 'Threads' : SCOPES.get(String(row.detail))]
            .filter(Boolean).join(': ');
          const ms = [row.values].flat().map(Number).reduce((sum, each) => sum + (each || 0), 0)
            / runs;
          const [after, before] = isAfter ? [ms, 0] : [0, ms];
          let call = entry(trees, title, () => new Call(title));
          // Functions divide what their cause's row has counted; see cover().
          const share = name === 'functions' ? 0 : 1;
          call.weight += share * after;
          call.before += share * before;
          for (const part of isPlain ? [row.thread ?? '(async)', row.location] : pathOf(row)) {
            call = call.add(String(part), share * after, '', share * before);
          }
          if (row.function) call.add(String(row.function), after, String(row.code ?? ''), before);
        }
      }
    }
  });
  trees.forEach(cover);
  return [...trees.values()].filter(({ weight, before }) => weight + before > 0);
}

/** @param {Call} call */
function change({ before, weight }) {
  return `${weight < before ? '−' : '+'}${formatMs(Math.abs(weight - before))}`;
}

/** @param {Call} call */
function amount(call) {
  return `${formatMs(call.before)} → ${formatMs(call.weight)} (${change(call)})`;
}

/** @param {Call} call */
function move({ before, weight }) {
  return Math.abs(weight - before);
}

/**
 * Nothing if either side has no sums.
 * @param {Measured[][]} sides
 */
export function differentialFlames(sides) {
  const trees = treesOf(sides);
  if (!trees.some(({ weight }) => weight) || !trees.some(({ before }) => before)) return undefined;
  const holder = element('div');
  /** @param {Call} root */
  function show(root) {
    let most = Math.max(root.weight, root.before) / 10;
    root.walk((path) => {
      most = Math.max(most, move(path[path.length - 1]));
    });
    const controls = trees.map((tree) => {
      const made = button('tool.mode', () => show(tree), tree.name);
      made.setAttribute('aria-pressed', String(tree === root));
      return made;
    });
    fill(holder, [flameGraph(root, {
      amount,
      width: ({ weight, before }) => weight + before,
      remark: (call) => (move(call) < most / 20 ? '' : change(call)),
      color: (call) => `color-mix(in srgb, var(--${call.weight > call.before ? 'grew' : 'shrank'}) `
        + `${Math.round((100 * move(call)) / most)}%, var(--hover))`,
    }, ...controls)]);
  }
  // An episode that appears counts whole, so those would always seem to have grown most.
  /** @param {Call} call */
  const growth = (call) => (call.name.endsWith('Episodes') ? -1 : move(call));
  show(trees.reduce((a, b) => (growth(b) > growth(a) ? b : a)));
  return holder;
}
