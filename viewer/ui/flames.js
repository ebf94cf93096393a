// The tab of flame graphs: on the CPU, off it, or of all slices.
import { button, element, fill } from '../base/dom.js';
import { flameGraph } from '../base/flame.js';
import { formatTime } from '../base/format.js';
import { hueColor, hueOf } from '../draw/palette.js';
import { sampleCalls, sliceCalls, waitCalls } from '../trace/calls.js';
/** @import { Call } from '../base/call.js' */
/** @import { Span } from '../base/documents.js' */
/** @import { Stretch } from '../trace/calls.js' */
/** @import { Session } from './session.js' */

/** The kind of graph that the reader chose last. */
export const flameMode = { title: '' };

/**
 * @param {Session} session
 * @param {number} utid
 * @param {Span} span
 * @returns {Stretch}
 */
export function stretchOn({ tree }, utid, { from, to }) {
  return { utid, tracks: tree.threadRows.get(utid)?.tracks.map(({ id }) => id) ?? [], from, to };
}

/**
 * The waits at the end of the stacks are in the colours of the states, and the system's code is
 * grey.
 * @param {Set<string>} foreign
 * @param {Call} call
 */
function colorOf(foreign, { name, callees }) {
  const [part] = callees.size ? [] : Object.entries({
    runnable: 'Runnable', io: 'Waiting for disk', kernel: 'Uninterruptible', sleeping: 'Sleeping',
  }).find(([, words]) => name.startsWith(`[${words}`)) ?? [];
  if (part) return `var(--${part})`;
  return foreign.has(name) ? 'var(--unknown)' : hueColor(hueOf(name));
}

/**
 * @param {Session} session
 * @param {Stretch[]} stretches
 */
export function flames({ trace }, stretches) {
  const { root: sampled, format } = sampleCalls(trace, stretches);
  const hasStates = stretches.some(({ utid }) => utid >= 0 && trace.states.onThread(utid).length);
  const hasSlices = stretches.some(({ tracks }) => tracks.length);
  /** @type {[title: string, make: (() => Call) | false][]} */
  const all = [
    ['On the CPU', sampled.weight ? () => sampled
      : hasStates && hasSlices && (() => sliceCalls(trace, stretches, true))],
    ['Off the CPU', hasStates && (() => waitCalls(trace, stretches))],
    ['Slices', hasSlices && (() => sliceCalls(trace, stretches, false))],
  ];
  const modes = new Map(all.flatMap(([title, make]) => (make ? [[title, make]] : [])));
  const holder = element('div');
  function show() {
    const title = modes.has(flameMode.title) ? flameMode.title : [...modes.keys()][0];
    const root = modes.get(title)?.();
    const controls = [...modes.keys()].map((name) => {
      const made = button('tool.mode', () => {
        flameMode.title = name;
        show();
      }, name);
      made.setAttribute('aria-pressed', String(name === title));
      return made;
    });
    /** @param {Call} call */
    const amount = ({ weight }) => (root === sampled ? format(weight) : formatTime(weight));
    const color = colorOf.bind(null, trace.samples.foreign);
    fill(holder, [root ? flameGraph(root, { amount, color }, ...controls)
      : element('p.quiet', {}, 'There are no slices, states or samples here.')]);
  }
  show();
  return holder;
}
