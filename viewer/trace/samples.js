// Callstack samples, with the ids that they have in SQL.
import { entry, groupBy } from '../base/arrays.js';
import { Lane } from './lane.js';
/** @import { Columns } from './columns.js' */

/** See src/page/sample_columns.c and src/analysis/frame_sites.h. */
const SITE_SIZE = 10;
const SITE_PROGRAM = 3;

export class Samples {
  /** @type {Map<number, Lane>} */
  #lanes = new Map();

  /** @param {Columns} columns */
  constructor(columns) {
    this.columns = columns;
    this.ts = columns.numbers('samples.ts');
    this.end = this.ts;
    this.utid = columns.integers('samples.utid');
    this.callsite = columns.integers('samples.callsite_id');
    this.isOnCpu = columns.integers('samples.on_cpu');
    this.event = columns.integers('samples.event');
    this.weight = columns.numbers('samples.weight');
    this.count = this.ts.length;
    this.onThread = groupBy(this.utid);
    this.callsiteFrame = columns.integers('callsites.frame_id');
    this.callsiteParent = columns.integers('callsites.parent_id');
    this.sites = columns.integers('sites');
    /** @type {Set<string>} the functions met so far that are not the program's own */
    this.foreign = new Set();
  }

  /** @param {number} utid */
  lane(utid) {
    return entry(this.#lanes, utid, () => new Lane(this.onThread(utid), this));
  }

  /**
   * The functions of a callsite, the innermost first.
   * @param {number} callsite
   */
  stack(callsite) {
    const { columns, sites } = this;
    /** @type {{name: string, place: string}[]} */
    const frames = [];
    for (let at = callsite; at >= 0; at = this.callsiteParent[at]) {
      const [outermost, caller, own, callee, , file, line, claim] = sites
        .subarray(SITE_SIZE * this.callsiteFrame[at]);
      // Those that were inlined at one address.
      for (const text of new Set([callee, own, caller, outermost].filter((each) => each >= 0))) {
        const name = columns.text(text);
        const place = text === own && file >= 0 ? [columns.text(file), line] : [];
        frames.push({ name, place: place.filter(Boolean).join(':') });
        if (claim < SITE_PROGRAM) this.foreign.add(name);
      }
    }
    return frames;
  }

  /**
   * The sample that was taken as the thread left its CPU, if there is one with a stack.
   * @param {number} utid
   * @param {{from: number, to: number} | undefined} span from the start of that run
   */
  atSwitch(utid, span) {
    const id = span && this.count ? this.lane(utid).between(span.from, span.to).at(-1) : undefined;
    return id !== undefined && this.callsite[id] >= 0 && !this.isOnCpu[id]
      && this.columns.text(this.event[id]).includes('switch') ? id : undefined;
  }
}
