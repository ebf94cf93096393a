// What is drawn over the rows of a chain: who waits for whom, with an arrow there and one back.
import { WAITS } from '../draw/chain.js';
import { PADDING } from '../draw/rows.js';
import { STATE_LANE } from '../draw/slice-rows.js';
/** @import { Chain, Stretches } from '../draw/chain.js' */
/** @import { Surface } from '../draw/surface.js' */
/** @import { Trace } from '../trace/trace.js' */
/** @import { Layout } from './layout.js' */

/** In CSS pixels: a shorter wait has no arrows. */
const LEAST_WAIT = 12;

/** A wait of less than this share of the whole has faint arrows. */
const MINOR_SHARE = 0.08;

/**
 * @param {CanvasRenderingContext2D} ink
 * @param {number} x
 * @param {number} from
 * @param {number} to
 * @param {number} size 1 for the whole
 */
function drawArrow(ink, x, from, to, size) {
  const back = to - 7 * size * Math.sign(to - from);
  ink.fillRect(x - 0.75 * size, from, 1.5 * size, back - from);
  ink.beginPath();
  ink.moveTo(x, to);
  ink.lineTo(x - 4 * size, back);
  ink.lineTo(x + 4 * size, back);
  ink.moveTo(x, from);
  ink.arc(x, from, 2.5 * size, 0, 2 * Math.PI);
  ink.fill();
}

/**
 * @param {Chain} chain
 * @param {Trace} trace
 * @param {Layout} layout
 * @param {Surface} surface
 */
export function drawChain({ threads, answer, deadline, rows }, trace, layout, surface) {
  const { ink, palette } = surface;
  /** @param {number} time */
  const xOf = (time) => surface.x(time) / surface.ratio;
  /** @type {(list: Stretches, pixels: number, narrow?: (x: number) => void) => Stretches['all']} */
  const widerThan = (list, pixels, narrow) => {
    /** @type {Stretches['all']} */
    const wide = [];
    list.lane.visit(surface.from, surface.to, (pixels * surface.ratio) / surface.scale, {
      wide: (id) => wide.push(list.all[id]),
      narrow: (_, cell) => narrow?.(cell * pixels),
    });
    return wide;
  };
  /** @param {number} utid */
  const stripOf = (utid) => {
    const row = threads.get(utid)?.row;
    return ((row && layout.find(row)?.y) ?? NaN) + PADDING + STATE_LANE / 2;
  };

  // What a thread did while it was off the path is pale.
  ink.fillStyle = palette.css('off-path');
  for (const { row, onPath } of threads.values()) {
    const placed = layout.find(row);
    if (!placed || placed.y > layout.height) continue;
    /** @type {number[][]} */
    const kept = [];
    const wide = widerThan(onPath, 1, (x) => kept.push([x, x + 1]));
    kept.push(...wide.map(({ from, to }) => [xOf(from), xOf(to)]));
    let x = xOf(answer.from);
    for (const [left, right] of [...kept.sort((a, b) => a[0] - b[0]), [xOf(answer.to), 0]]) {
      if (left > x) ink.fillRect(x, placed.y, left - x, placed.height - 1);
      x = Math.max(x, right);
    }
  }

  const last = layout.find(rows[rows.length - 1]);
  const bottom = last ? last.y + last.height : 0;
  ink.fillStyle = palette.css('border');
  for (const time of [answer.from, answer.to]) {
    if (time > surface.from && time < surface.to) ink.fillRect(xOf(time), 0, 1, bottom);
  }
  ink.fillStyle = palette.css('bad');
  if (deadline !== undefined && deadline > surface.from && deadline < surface.to) {
    for (let y = 0; y < bottom; y += 7) ink.fillRect(xOf(deadline), y, 1, 4);
  }

  for (const [utid, { waits }] of threads) {
    const y = stripOf(utid);
    for (const { from, to, next, link } of widerThan(waits, LEAST_WAIT)) {
      const [left, right, other] = [xOf(from), xOf(to), stripOf(next)];
      const name = trace.threadName(next);
      const [text] = [`${WAITS[link]} ${name}`, `→ ${name}`]
        .filter((words) => ink.measureText(words).width + 24 < right - left);
      // The label takes the place of the state's, if that has one.
      if (text) ink.clearRect(left, y - STATE_LANE / 2, right - left, STATE_LANE - 1);
      const isMinor = to - from < MINOR_SHARE * (answer.to - answer.from) && right - left < 100;
      const size = isMinor ? 0.7 : 1;
      ink.fillStyle = palette.css(isMinor ? 'quiet' : 'arrow');
      if (!Number.isNaN(other) && other !== y) {
        const edge = other - (STATE_LANE / 2) * Math.sign(other - y);
        if (from >= surface.from) drawArrow(ink, left + 1, y, edge, size);
        const back = y + (STATE_LANE / 2) * Math.sign(other - y);
        if (to <= surface.to && link !== 'frame') drawArrow(ink, right - 1, other, back, size);
      }
      ink.fillStyle = palette.css('text');
      if (text) ink.fillText(text, left + 9, y);
    }
  }
}
