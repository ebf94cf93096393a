// The two strips above the rows: the overview of the whole trace, and the ruler of the view.
import { byId, canvasById, percent } from '../base/dom.js';
import { formatExact, formatTime, roundStep } from '../base/format.js';
import { prepareCanvas } from '../draw/surface.js';
/** @import { Span } from '../base/documents.js' */
/** @import { Palette } from '../draw/palette.js' */
/** @import { Trace } from '../trace/trace.js' */
/** @import { Session } from './session.js' */

const OVERVIEW_HEIGHT = 30;
const RULER_HEIGHT = 34;
const TICK_SPACING = 95;

/**
 * The times of the ruler's ticks.
 * @param {Span} view
 * @param {number} width
 */
function ticksOf({ from, to }, width) {
  const step = Math.max(roundStep(((to - from) * TICK_SPACING) / Math.max(width, 1)), 1);
  const first = Math.ceil(Math.max(from, 0) / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step);
}

/**
 * How much runs in each part of the trace, of all processes and of the analysed one. Without
 * scheduling, outermost slices stand for runs.
 * @param {Trace} trace
 * @param {number} count of parts
 */
function measureLoad(trace, count) {
  const { states, slices, threads, manifest } = trace;
  const hasRuns = states.cpus.length > 0;
  const { ts, end } = hasRuns ? states : slices;
  const isOwn = threads
    .map(({ utid, process }) => utid === manifest.main_utid || process?.upid === manifest.upid);
  // Each holds the change from one part to the next, so that a long run costs no more.
  const loads = [new Float64Array(count + 2), new Float64Array(count + 2)];
  /** @type {(load: Float64Array, time: number, sign: number) => void} */
  const addEdge = (load, time, sign) => {
    const at = Math.min(time / trace.end, 1) * count;
    const part = Math.floor(at);
    load[part] += sign * (1 - (at - part));
    load[part + 1] += sign * (at - part);
  };
  for (let id = 0; id < ts.length; id++) {
    const utid = hasRuns ? states.utid[id] : trace.utidOf(id);
    if (hasRuns ? states.cpu[id] < 0 : utid < 0 || slices.depth[id] > 0) continue;
    const load = loads[Number(isOwn[utid])];
    addEdge(load, ts[id], 1);
    addEdge(load, Math.max(end[id], ts[id] + 1), -1);
  }
  for (const load of loads) for (let part = 1; part < count; part++) load[part] += load[part - 1];
  const [others, own] = loads.map((load) => load.subarray(0, count));
  return { all: others.map((load, part) => load + own[part]), own };
}

/**
 * @param {Trace} trace
 * @param {Palette} palette
 * @param {number} width
 */
export function drawOverview(trace, palette, width) {
  const context = prepareCanvas(canvasById('overview-graph'), width, OVERVIEW_HEIGHT);
  const { all, own } = measureLoad(trace, Math.ceil(width / 2));
  const most = Math.max(...all) || 1;
  for (const [load, color] of /** @type {const} */ ([[all, 'load'], [own, 'accent']])) {
    context.fillStyle = palette.css(color);
    load.forEach((value, part) => {
      const height = (value / most) * (OVERVIEW_HEIGHT - 3);
      context.fillRect(2 * part, OVERVIEW_HEIGHT - height, 2, height);
    });
  }
  context.fillStyle = palette.css('bad');
  for (const { from, to } of trace.lostSpans) {
    context.fillRect((from / trace.end) * width, 0, ((to - from) / trace.end) * width + 2, 3);
  }
}

/** @param {Session} session */
export function placeOverviewWindow({ view, trace }) {
  const { style } = byId('overview-window');
  style.left = percent(Math.max(view.from / trace.end, 0));
  style.right = percent(Math.max(1 - view.to / trace.end, 0));
}

/**
 * The ticks, and under them a labelled band for the launch, each loss and mark, and the selection.
 * @param {Session} session
 * @param {Palette} palette
 * @param {number} width
 */
export function drawRuler(session, palette, width) {
  const { view, span, selection, marks, trace, chain } = session;
  const context = prepareCanvas(canvasById('ruler'), width, RULER_HEIGHT);
  /** @param {number} time */
  const xOf = (time) => Math.max(-1, Math.min(((time - view.from) / span) * width, width + 1));
  context.font = palette.font;
  context.fillStyle = palette.css('quiet');
  let free = 0;
  for (const tick of ticksOf(view, width)) {
    const x = Math.round(xOf(tick));
    const text = formatExact(tick, view.to);
    const end = x + 4 + context.measureText(text).width;
    if (x < free || end > width) continue;
    context.fillRect(x, 3, 1, 14);
    context.fillText(text, x + 4, 10);
    free = end + 8;
  }

  /** @type {(band: Span | null | undefined, color: string, name: string) => void} */
  const drawBand = (band, color, name) => {
    if (!band || band.to < view.from || band.from > view.to) return;
    const [left, right] = [xOf(band.from), xOf(band.to)];
    const text = `${name} ${band.to > band.from ? formatTime(band.to - band.from) : ''}`.trim();
    const size = text ? context.measureText(text).width + 10 : 0;
    const isInside = size <= right - left;
    const start = isInside ? (left + right - size) / 2 : Math.min(right + 1, width - size);
    context.clearRect(left, 19, right - left, 15);
    context.fillStyle = palette.css(color);
    context.fillRect(left, 26, right - left, 1);
    for (const edge of [left, right]) context.fillRect(edge, 21, 1, 13);
    context.clearRect(start, 19, size, 15);
    context.fillText(text, start + 5, 27);
  };
  if (!selection && !marks.length && !chain) drawBand(trace.manifest.launch, 'quiet', 'launch');
  for (const lost of trace.lostSpans) drawBand(lost, 'bad', 'data lost');
  const { from = 0, to = 0 } = chain?.answer ?? {};
  const deadline = chain?.deadline ?? Infinity;
  if (chain) drawBand({ from, to: Math.min(deadline, to) }, 'quiet', deadline < to ? 'budget' : '');
  if (deadline < to) drawBand({ from: deadline, to }, 'bad', 'late by');
  const isChains = chain && selection && session.tree.frameOf(selection) !== undefined;
  if (selection && selection.kind !== 'block' && !isChains) drawBand(selection, 'accent', '');
  for (const mark of marks) drawBand(mark, 'mark', 'mark');
}
