// The frames of a process that has no frame timeline, as lagmap estimates them.
import { formatTime } from '../base/format.js';
import { PADDING, Row } from './rows.js';
import { LANE } from './slice-rows.js';
/** @import { Frames } from '../trace/episodes.js' */
/** @import { Lane } from '../trace/lane.js' */
/** @import { Item } from './rows.js' */
/** @import { Surface } from './surface.js' */

export class FrameRow extends Row {
  /**
   * @param {Frames} frames
   * @param {Lane[]} lanes
   */
  constructor(frames, lanes) {
    super('Frames', 'estimated');
    this.frames = frames;
    this.lanes = lanes;
  }

  get height() {
    return 2 * PADDING + LANE * this.lanes.length;
  }

  /** @param {number} id */
  label(id) {
    const overrun = this.frames.overrun(id);
    const name = `Frame ${this.frames.token[id]}`;
    return overrun ? `! ${name}, ${formatTime(overrun)} late` : name;
  }

  /**
   * @param {Surface} surface
   * @param {number} y
   */
  draw(surface, y) {
    const { palette } = surface;
    this.lanes.forEach((lane, at) => surface.paintLane(lane, y + PADDING + at * LANE, LANE - 1, {
      color: (id) => palette.pixel(this.frames.overrun(id) ? 'frame-late' : 'frame-on-time'),
      label: (id) => this.label(id),
    }));
  }

  /**
   * @param {number} time
   * @param {number} y
   * @param {number} pixelTime
   */
  pick(time, y, pixelTime) {
    return this.frameItem(this.lanes[Math.floor((y - PADDING) / LANE)]?.pick(time, pixelTime));
  }

  /**
   * @param {number} id
   * @returns {Item | undefined}
   */
  frameItem(id) {
    const at = this.lanes.findIndex((lane) => lane.neighbour(id, 0) === id);
    return id >= 0 && at >= 0 ? {
      kind: 'frame', id, name: this.label(id), from: this.frames.ts[id], to: this.frames.end[id],
      row: this, top: PADDING + at * LANE, height: LANE - 1,
    } : undefined;
  }
}
