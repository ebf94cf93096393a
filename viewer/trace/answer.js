// One answer of `why`: the command's own lines, and the pieces of the critical path.
import { entry, lastAtMost } from '../base/arrays.js';
import { Lane } from './lane.js';
/** @import { Trace } from './trace.js' */
/** @import { Question } from './why.js' */

/** A line that begins a cause: its time, its share and its words. */
const SHARE = /^ *(\S+ m?s) +(\d+%) {2}(.*)/;
const USUAL = /^ {6}usually {2}/;

/**
 * @typedef {object} Line
 * @property {string} time
 * @property {string} share
 * @property {string} words
 * @property {string[]} below the way to it, and what else is known
 * @property {number} [piece] the longest of its cause; the line that sums the rest has none
 */

/** @typedef {{utid: number, link: string}} Hop a thread that waited, and how */

/**
 * @param {Float64Array} records
 * @param {number} size
 * @param {number} field
 */
function fieldOf(records, size, field) {
  return new Float64Array(records.length / size).map((_, record) => records[record * size + field]);
}

export class Answer {
  /** @type {Line[]} */
  lines = [];
  /** @type {string[]} how an occurrence of median length spends its time */
  usual = [];

  /**
   * @param {Trace} trace
   * @param {Question} question
   * @param {string} text
   * @param {Float64Array[]} records see viewer/why/page_answer.c
   */
  constructor(trace, question, text, [causes, pieces, ways]) {
    this.words = trace.manifest.why;
    this.question = question;
    this.episode = question.kind === 'episode' ? trace.episodes[question.ids[0]] : undefined;
    this.ts = fieldOf(pieces, 5, 0);
    this.end = fieldOf(pieces, 5, 1);
    this.utid = fieldOf(pieces, 5, 2);
    this.kind = fieldOf(pieces, 5, 3);
    this.way = fieldOf(pieces, 5, 4);
    this.ways = ways;
    this.from = this.ts[0] ?? 0;
    this.to = this.end.at(-1) ?? 0;
    this.lane = new Lane(new Uint32Array(this.ts.length).map((_, id) => id), this);

    const [heading, ...rest] = text.split('\n').filter(Boolean);
    this.heading = heading;
    /** @type {string[]} */
    this.notes = [];
    for (const line of rest) {
      const [, time, share, words] = SHARE.exec(line) ?? [];
      if (time) {
        const longest = causes[3 * this.lines.length + 2];
        const piece = longest === undefined ? undefined : lastAtMost(this.ts, longest);
        this.lines.push({ time, share, words, below: [], piece });
      } else if (USUAL.test(line) || (this.usual.length && line.startsWith(' '))) {
        this.usual.push(line.replace(USUAL, '').trim());
      } else {
        (line.startsWith(' ') ? this.lines.at(-1)?.below : this.notes)?.push(line.trim());
      }
    }
  }

  /** @param {number} piece */
  kindOf(piece) {
    return this.words.causes[this.kind[piece]];
  }

  /**
   * Those who waited, from the stretch's own thread on.
   * @param {number} way
   * @returns {Hop[]}
   */
  hops(way) {
    const hops = [];
    for (let at = way; at >= 0; at = this.ways[3 * at]) {
      hops.push({ utid: this.ways[3 * at + 1], link: this.words.links[this.ways[3 * at + 2]] });
    }
    return hops.reverse();
  }

  /**
   * The time of a piece's cause, and the way that carried most of it.
   * @param {number} piece
   */
  causeOf(piece) {
    /** @type {Map<number, {way: number, time: number}>} */
    const ways = new Map();
    this.way.forEach((way, id) => {
      if (this.kind[id] !== this.kind[piece] || this.utid[id] !== this.utid[piece]) return;
      entry(ways, way, () => ({ way, time: 0 })).time += this.end[id] - this.ts[id];
    });
    const all = [...ways.values()].sort((a, b) => b.time - a.time);
    return { way: all[0].way, time: all.reduce((sum, { time }) => sum + time, 0) };
  }
}
