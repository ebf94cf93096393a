// Asks the program's own `why`, which viewer/why holds as WebAssembly.
import { entry } from '../base/arrays.js';
import { Answer } from './answer.js';
import { modelColumns } from './model.js';
/** @import { Trace } from './trace.js' */

/**
 * Of an episode or a slice `ids` has the id; of a range the thread and the two times.
 * @typedef {{kind: 'episode' | 'slice' | 'range', ids: number[]}} Question
 */

/** @typedef {Record<Question['kind'] | 'load', (...numbers: number[]) => void>} Program */

export class Why {
  /** @type {(Program & {memory: WebAssembly.Memory}) | undefined} */
  #program;
  #isLoaded = false;
  /** @type {ArrayBuffer[]} those of the latest answer */
  #parts = [];
  /** @type {Map<string, ArrayLike<number> | undefined>} read, and not taken yet */
  #columns = new Map();

  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
  }

  /** @param {BufferSource} code */
  async start(code) {
    const { columns } = this.trace;
    const derived = modelColumns(this.trace);
    const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];
    const bytes = () => new Uint8Array(this.#program?.memory.buffer ?? new ArrayBuffer(0));
    // Addresses past 2 GB arrive as negative numbers.
    /** @type {Record<string, (...numbers: number[]) => number | void>} */
    const page = {
      column: (at, values, room) => {
        const name = decoder.decode(bytes().subarray(at >>> 0, bytes().indexOf(0, at >>> 0)));
        const column = entry(this.#columns, name,
          () => derived[name]?.() ?? (columns.has(name) ? columns.numbers(name) : undefined));
        if (column && column.length <= room) {
          new Float64Array(bytes().buffer, values >>> 0, column.length).set(column);
          this.#columns.clear();
        }
        return column?.length ?? -1;
      },
      text: (number, at, room) => {
        const text = encoder.encode(columns.text(number));
        if (text.length <= room) bytes().set(text, at >>> 0);
        return text.length;
      },
      answer: (part, at, size) => {
        this.#parts[part] = bytes().slice(at >>> 0, (at >>> 0) + size).buffer;
      },
    };
    // libc refers to its standard error, which nothing writes to.
    const system = new Proxy({}, { get: () => () => 0 });
    const { instance } = await WebAssembly.instantiate(code,
      { page, wasi_snapshot_preview1: system });
    this.#program = /** @type {any} */ (instance.exports);
  }

  /**
   * Throws if the browser has no WebAssembly, or no memory for it.
   * @param {Question} question
   * @param {boolean} isBrief as the command is without --json
   */
  ask(question, isBrief = true) {
    const program = this.#program;
    if (!program) throw new Error('this browser does not run WebAssembly here');
    try {
      if (!this.#isLoaded) program.load();
      this.#isLoaded = true;
      program[question.kind](Number(isBrief), ...question.ids);
    } catch (error) {
      throw new Error(`the browser ran out of memory (${error})`);
    }
    const [words, ...numbers] = this.#parts;
    return new Answer(this.trace, question, new TextDecoder().decode(words),
      numbers.map((part) => new Float64Array(part)));
  }
}
