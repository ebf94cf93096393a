// Counter values. A value's id is its position; each track's values lie together, in order of time.
import { Extremes, entry, lastAtMost } from '../base/arrays.js';
import { formatQuantity } from '../base/format.js';
/** @import { Columns } from './columns.js' */

/** What the kernel reports as the idle state of a CPU that has left it. */
const NOT_IDLE = 2 ** 32 - 1;

/** By the track's type. */
const IMPLIED_UNITS = new Map([
  ['cpu_frequency', { name: 'Hz', factor: 1000 }],
  ['gpu_frequency', { name: 'Hz', factor: 1000 }],
  ['clock_frequency', { name: 'Hz', factor: 1 }],
  ['meminfo', { name: 'B', factor: 1 }],
  ['process_memory', { name: 'B', factor: 1 }],
]);

/** One track's values. */
export class Series {
  /**
   * @param {number} firstId
   * @param {Float64Array} ts
   * @param {Float64Array} values
   * @param {string} type
   * @param {string} unit
   */
  constructor(firstId, ts, values, type, unit) {
    this.firstId = firstId;
    this.ts = ts;
    this.isIdleState = type === 'cpu_idle';
    this.values = values.map((value) => (this.isIdleState && value === NOT_IDLE ? -1 : value));
    this.unit = IMPLIED_UNITS.get(type) ?? { name: unit, factor: 1 };
    this.highest = new Extremes(this.values);
    this.lowest = new Extremes(this.values, -1);
    /** The scale, which includes zero. */
    this.top = Math.max(this.values[this.highest.within(0, ts.length)], 0);
    this.bottom = Math.min(this.values[this.lowest.within(0, ts.length)], 0);
  }

  /** @param {number} value */
  format(value) {
    if (this.isIdleState) return value < 0 ? 'active' : `idle state ${value}`;
    return value ? formatQuantity(value * this.unit.factor, this.unit.name) : '0';
  }
}

export class Counters {
  /** @type {Map<number, Series>} */
  #series = new Map();

  /** @param {Columns} columns */
  constructor(columns) {
    this.columns = columns;
    this.ts = columns.numbers('counter.ts');
    this.packed = columns.numbers('counter.value');
    this.divisors = columns.numbers('tracks.divisor');
    this.types = columns.strings('tracks.type');
    this.units = columns.strings('tracks.unit');
    this.counts = columns.integers('tracks.value_count');
    /** By track. */
    this.firstIds = new Uint32Array(this.counts.length);
    for (let track = 1; track < this.counts.length; track++) {
      this.firstIds[track] = this.firstIds[track - 1] + this.counts[track - 1];
    }
  }

  /** @param {number} id */
  trackOf(id) {
    return lastAtMost(this.firstIds, id);
  }

  /** @param {number} track one that has values */
  series(track) {
    return entry(this.#series, track, () => {
      const first = this.firstIds[track];
      const end = first + this.counts[track];
      const divisor = this.divisors[track];
      const values = this.packed.subarray(first, end)
        .map((value) => (divisor ? value * divisor : Number(this.columns.text(value))));
      return new Series(first, this.ts.subarray(first, end), values, this.types[track],
        this.units[track]);
    });
  }
}
