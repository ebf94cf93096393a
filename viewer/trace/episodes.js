// The stretches that somebody waited for, the worst first; and the frames, late or not.
import { lowerBound } from '../base/arrays.js';
import { Lane } from './lane.js';
/** @import { Manifest } from '../base/documents.js' */
/** @import { Columns } from './columns.js' */
/** @import { Trace } from './trace.js' */

const LEG_SIZE = 6;

/**
 * @typedef {object} Episode
 * @property {number} id its place in the page's list
 * @property {string} kind as `lagmap why` spells it
 * @property {string} name
 * @property {number} slice or -1
 * @property {number} utid or -1
 * @property {number} from
 * @property {number} to
 * @property {number} lost
 */

/**
 * Those that `lagmap why` lists, and then one for each frame.
 * @param {Columns} columns
 * @param {Manifest['why']} words
 * @returns {Episode[]}
 */
export function readEpisodes(columns, { episodes: kinds }) {
  const [names, slices, lost, legs, times] = ['name', 'slice', 'lost', 'legs', 'times']
    .map((name) => columns.numbers(`episode.${name}`));
  let leg = 0;
  let time = 0;
  return Array.from(columns.integers('episode.kind'), (kind, id) => {
    const episode = {
      id, kind: kinds[kind], name: columns.text(names[id]), slice: slices[id], utid: legs[leg + 1],
      from: times[time], to: times[time + 2 * legs[leg] - 1], lost: lost[id],
    };
    // The slow occurrence's legs, then the usual one's.
    for (let occurrence = 0; occurrence < 2; occurrence++) {
      time += 2 * legs[leg];
      leg += 1 + LEG_SIZE * legs[leg];
    }
    return episode;
  });
}

/** As src/analysis/frames.h has them. A frame's id is its position. */
export class Frames {
  /** @type {Map<number, number>} by the slices that make it */
  #ofSlice = new Map();
  /** @type {Map<string, number>} by process and vsync id */
  #ofToken = new Map();

  /** @param {Trace} trace */
  constructor(trace) {
    const { columns } = this.trace = trace;
    /** @param {string} name */
    const read = (name) => columns.numbers(`drawn.${name}`);
    this.ts = read('ts');
    this.end = read('dur').map((dur, id) => this.ts[id] + dur);
    this.deadline = read('budget').map((budget, id) => this.ts[id] + budget);
    this.token = read('id');
    this.upid = read('upid');
    this.isLate = read('is_late');
    this.isEstimate = read('is_estimate');
    this.slice = read('slice');
    this.ui = read('ui');
    this.render = read('render');
    this.slice.forEach((slice, id) => {
      for (const part of [this.ui[id], this.render[id], slice]) this.#ofSlice.set(part, id);
      if (!this.isEstimate[id]) this.#ofToken.set(`${this.upid[id]} ${this.token[id]}`, id);
    });
    this.#ofSlice.delete(-1);
    this.episodes = new Map(trace.episodes.slice(trace.manifest.why.answers)
      .map((episode) => [episode.slice, episode]));
  }

  /**
   * The frame that a slice of the frame timeline shows, or that a thread made in this slice.
   * @param {number} slice
   */
  ofSlice(slice) {
    const { slices, tracks } = this.trace;
    const { type, upid } = tracks[slices.track[slice]];
    return this.#ofSlice.get(slice) ?? (type.endsWith('_frame_timeline')
      ? this.#ofToken.get(`${upid} ${slices.nameOf(slice)}`) : undefined);
  }

  /** @param {number} id */
  overrun(id) {
    return this.isLate[id] ? Math.max(this.end[id] - this.deadline[id], 0) : 0;
  }

  /**
   * All of it: from when it was due to begin until its last part ends.
   * @param {number} id
   */
  span(id) {
    const { ts, end } = this.trace.slices;
    const parts = [this.slice[id], this.ui[id], this.render[id]].filter((slice) => slice >= 0);
    return {
      from: Math.min(this.ts[id], ...parts.map((slice) => ts[slice])),
      to: Math.max(this.end[id], this.deadline[id], ...parts.map((slice) => end[slice])),
    };
  }

  /**
   * A process's estimated frames. They overlap, so they take turns on some lanes.
   * @param {number} upid
   */
  estimates(upid) {
    /** @type {number[][]} */
    const lanes = [];
    for (let id = lowerBound(this.upid, upid); this.upid[id] === upid; id++) {
      if (!this.isEstimate[id]) continue;
      const free = lanes.find((ids) => this.end[ids[ids.length - 1]] <= this.ts[id]);
      if (free) free.push(id);
      else lanes.push([id]);
    }
    return lanes.map((ids) => new Lane(Uint32Array.from(ids), this,
      (id) => this.end[id] - this.ts[id] + 1e3 * this.overrun(id)));
  }
}
