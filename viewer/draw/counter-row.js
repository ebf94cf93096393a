// A counter as a step graph.
import { lastAtMost, lowerBound } from '../base/arrays.js';
import { blend, hueOf } from './palette.js';
import { PADDING, Row } from './rows.js';
/** @import { Trace, Track } from '../trace/trace.js' */
/** @import { Item } from './rows.js' */
/** @import { Surface } from './surface.js' */

const GRAPH = 28;

export class CounterRow extends Row {
  /**
   * @param {string} title
   * @param {Trace} trace
   * @param {Track} track
   */
  constructor(title, trace, track) {
    super(title);
    this.trace = trace;
    this.track = track;
  }

  get series() {
    return this.trace.counters.series(this.track.id);
  }

  get height() {
    return GRAPH + 2 * PADDING + 1;
  }

  get scale() {
    const { series } = this;
    return `${series.format(series.bottom)} to ${series.format(series.top)}`;
  }

  /**
   * When a value was replaced.
   * @param {number} position
   */
  #endOf(position) {
    const { ts } = this.series;
    return position + 1 < ts.length ? ts[position + 1] : Math.max(this.trace.end, ts[position]);
  }

  /**
   * A value that lasts a cell or more is a step. Any other cell spans the values that it holds.
   * @param {Surface} surface
   * @param {number} y
   */
  draw(surface, y) {
    const { series } = this;
    const { ts, values, top, bottom } = series;
    const { palette, cell } = surface;
    const color = palette.hues[hueOf(this.track.name)];
    const line = blend(color, palette.pixel('text'), 0.62);
    const area = blend(color, palette.pixel('ground'), 0.55);
    const floor = y + PADDING + GRAPH;
    /** @param {number} i */
    const level = (i) => floor - 1
      - Math.round(((values[i] - bottom) / (top - bottom || 1)) * (GRAPH - 1));

    let i = Math.max(lastAtMost(ts, surface.from), 0);
    for (let x = surface.x(ts[i]); x < surface.width && i < ts.length;) {
      const next = lowerBound(ts, surface.from + (x + cell) / surface.scale, i + 1);
      const high = level(series.highest.within(i, next));
      const low = level(series.lowest.within(i, next));
      surface.fill(x, x + cell, high, low - high + 1, line);
      surface.fill(x, x + cell, low + 1, floor - low - 1, area);

      const left = x + cell;
      const held = next - 1;
      const changesAt = (this.#endOf(held) - surface.from) * surface.scale;
      x = Math.max(Math.min(Math.floor(changesAt), surface.width), left);
      if (x > left) {
        const at = level(held);
        surface.fill(left, x, at, 1, line);
        surface.fill(left, x, at + 1, floor - at - 1, area);
        const middle = floor - at > GRAPH / 2 ? at + 8 : at - 7;
        surface.label(() => series.format(values[held]), left, x, middle, false);
      }
      i = next < ts.length ? held : next;
    }
  }

  /** @param {number} time */
  pick(time) {
    const position = lastAtMost(this.series.ts, time);
    return position < 0 ? undefined : this.valueItem(this.series.firstId + position);
  }

  /** @param {import('../trace/totals.js').Scope} scope */
  addTo(scope) {
    scope.counters.add(this.track.id);
  }

  /**
   * @param {number} id
   * @returns {Item}
   */
  valueItem(id) {
    const { series } = this;
    const position = id - series.firstId;
    return {
      kind: 'value', id, name: `${this.title}: ${series.format(series.values[position])}`,
      from: series.ts[position], to: this.#endOf(position), row: this, top: PADDING, height: GRAPH,
    };
  }
}
