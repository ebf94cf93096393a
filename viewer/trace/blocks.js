// Real-time blocks. A block's id is its position; each generation's lie together, by sequence.
import { Lane } from './lane.js';
/** @import { Manifest } from '../base/documents.js' */
/** @import { Columns } from './columns.js' */

/** Puts any miss before any block that was on time. */
const MISS_WEIGHT = 1e11;

export class Blocks {
  /**
   * @param {Columns} columns
   * @param {Manifest['blocks']} description
   */
  constructor(columns, { generations, causes, first_stage: firstStage }) {
    this.columns = columns;
    this.generations = generations;
    this.causes = causes;
    this.ts = columns.numbers('block.ts');
    this.sequence = columns.numbers('block.sequence');
    this.cause = columns.integers('block.cause');
    /** Each is named like the cause of a miss that was mostly spent in it. */
    this.stages = [0, 1, 2].map((stage) => ({
      name: causes[firstStage + stage].name, time: columns.numbers(`block.stage${stage}`),
    }));

    this.generation = new Int32Array(this.ts.length);
    /** Only for drawing: a block reaches to the next. */
    this.end = new Float64Array(this.ts.length);
    let first = 0;
    this.lanes = generations.map(({ count, period }, generation) => {
      const ids = new Uint32Array(count).map((_, i) => first + i);
      first += count;
      for (const id of ids) {
        this.generation[id] = generation;
        const next = id + 1 < first ? this.ts[id + 1] : Infinity;
        this.end[id] = Math.min(this.ts[id] + Math.ceil(period), next);
      }
      return new Lane(ids, this, (id) => (this.cause[id] && MISS_WEIGHT) + (this.time(id) ?? 0));
    });
  }

  /**
   * From admission to completion, if that was observed.
   * @param {number} id
   */
  time(id) {
    const [first, second, third] = this.stages;
    return first.time[id] < 0 ? undefined : first.time[id] + second.time[id] + third.time[id];
  }

  /**
   * What is only looked at for one block at a time.
   * @param {number} id
   */
  outcome(id) {
    const { columns } = this;
    /** @param {string} name */
    const label = (name) => columns.text(columns.numbers(`block.${name}`)[id]);
    return {
      deviceTime: columns.numbers('block.device_time')[id],
      terminal: [label('terminal'), label('terminal_reason')],
      delivery: [label('delivery'), label('delivery_reason')],
    };
  }

  /**
   * A generation's misses by cause, the commonest first, each with its slowest block.
   * @param {number} generation
   */
  misses(generation) {
    const misses = this.causes.map((cause) => ({ ...cause, count: 0, worst: -1 }));
    for (const id of this.lanes[generation].ids) {
      const miss = misses[this.cause[id]];
      if (!miss.count++ || (this.time(id) ?? 0) > (this.time(miss.worst) ?? 0)) miss.worst = id;
    }
    return misses.slice(1).filter(({ count }) => count).sort((a, b) => b.count - a.count);
  }
}
