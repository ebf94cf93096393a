// Callstack samples, with the ids that they have in SQL.
import { entry, groupBy } from '../base/arrays.js';
import { Lane } from './lane.js';
/** @import { Columns } from './columns.js' */

export class Samples {
  /** @type {Map<number, Lane>} */
  #lanes = new Map();

  /** @param {Columns} columns */
  constructor(columns) {
    this.columns = columns;
    this.ts = columns.numbers('sample.ts');
    this.end = this.ts;
    this.utid = columns.integers('sample.utid');
    this.callsite = columns.integers('sample.callsite_id');
    this.count = this.ts.length;
    this.onThread = groupBy(this.utid);
    this.callsiteName = columns.integers('callsite.name');
    this.callsiteParent = columns.integers('callsite.parent_id');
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
    const names = [];
    for (let at = callsite; at >= 0; at = this.callsiteParent[at]) {
      names.push(this.columns.text(this.callsiteName[at]));
    }
    return names;
  }
}
