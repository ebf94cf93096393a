// Undoes src/page/pack.c. NULL is -1 in every column.
/** @import { Manifest } from '../base/documents.js' */

const HEAD_BITS = 5;

/**
 * Where a column begins in the two streams, and how it is coded.
 * @typedef {{head: number, tail: number, count: number, divisor: number, isDelta: boolean}} Place
 */

export class Columns {
  /** @type {Map<string, Place>} */
  #places = new Map();

  /**
   * @param {Manifest['columns']} list
   * @param {Uint8Array} heads
   * @param {Uint8Array} tails
   * @param {string[]} texts
   */
  constructor(list, heads, tails, texts) {
    this.heads = heads;
    this.tails = tails;
    this.texts = texts;
    let head = 0;
    let tail = 0;
    for (const [name, count, divisor, isDelta] of list) {
      this.#places.set(name, { head, tail, count, divisor, isDelta });
      tail += tailSize(heads, head, head + count);
      head += count;
    }
    if (head !== heads.length || tail !== tails.length) throw new Error('its data is cut short');
  }

  /** @param {string} name */
  has(name) {
    return this.#places.has(name);
  }

  /**
   * For times and other large values.
   * @param {string} name
   */
  numbers(name) {
    const place = /** @type {Place} */ (this.#places.get(name));
    return decode(this.heads, this.tails, place, new Float64Array(place.count));
  }

  /**
   * For ids, the numbers of texts and other small values.
   * @param {string} name
   */
  integers(name) {
    const place = /** @type {Place} */ (this.#places.get(name));
    return decode(this.heads, this.tails, place, new Int32Array(place.count));
  }

  /**
   * NULL gives an empty string.
   * @param {string} name
   */
  strings(name) {
    return Array.from(this.numbers(name), (text) => this.text(text));
  }

  /**
   * By text: whether it contains a query, in any case.
   * @param {string} query in lower case
   */
  matches(query) {
    return Uint8Array.from(this.texts, (text) => Number(text.toLowerCase().includes(query)));
  }

  /** @param {number} number */
  text(number) {
    return number < 0 ? '' : this.texts[number];
  }
}

/**
 * @param {Uint8Array} heads
 * @param {number} start
 * @param {number} end
 */
function tailSize(heads, start, end) {
  let size = 0;
  for (let i = start; i < end; i++) size += heads[i] >> HEAD_BITS;
  return size;
}

/**
 * @template {Float64Array | Int32Array} T
 * @param {Uint8Array} heads
 * @param {Uint8Array} tails
 * @param {Place} place
 * @param {T} values
 */
function decode(heads, tails, { head, tail, divisor, isDelta }, values) {
  let last = 0;
  for (let i = 0, at = tail; i < values.length; i++) {
    const size = heads[head + i] >> HEAD_BITS;
    let number = heads[head + i] & ((1 << HEAD_BITS) - 1);
    for (let byte = size - 1; byte >= 0; byte--) number = number * 256 + tails[at + byte];
    if (isDelta) {
      const isNegative = (size ? tails[at] : number) & 1;
      last += isNegative ? -(number + 1) / 2 : number / 2;
      values[i] = last * divisor;
    } else {
      values[i] = number ? (number - 1) * divisor : -1;
    }
    at += size;
  }
  return values;
}
