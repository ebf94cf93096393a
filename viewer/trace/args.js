// The arguments of slices. They are decoded when the first slice is selected.
/** @import { Columns } from './columns.js' */

const FIELD_SIZE = 3; // a key, whether its values are texts, and their number

export class Args {
  /** @param {Columns} columns */
  constructor(columns) {
    this.columns = columns;
    this.shapeOf = columns.integers('slice.shape');
    this.shapes = columns.integers('arg.shapes');
    this.fields = columns.integers('arg.fields');
    this.values = columns.numbers('arg.value');
  }

  /**
   * @param {number} slice
   * @returns {Map<string, string>}
   */
  of(slice) {
    const { columns, shapes, fields } = this;
    const positions = this.#positionsAt(slice);
    /** @type {[string, string][]} */
    const args = [];
    for (let shape = this.shapeOf[slice]; shape >= 0; shape = shapes[2 * shape]) {
      const field = shapes[2 * shape + 1];
      const [key, isText] = fields.subarray(FIELD_SIZE * field);
      const value = this.values[positions[field]];
      args.push([columns.text(key), isText ? columns.text(value) : String(value)]);
    }
    return new Map(args.reverse());
  }

  /**
   * Marks the slices that have an argument whose value contains a text or is that number. A query
   * such as `key=value` looks only at keys that end so.
   * @param {string} query in lower case
   * @param {Uint8Array} found by slice
   */
  find(query, found) {
    const { columns, shapeOf, shapes, fields, values } = this;
    const positions = this.#positionsAt(0);
    const hits = new Uint8Array(values.length);
    const [, key, rest] = /^([^=]+)=(.+)/.exec(query) ?? [];
    const sought = [[query, ''], ...rest ? [[rest.trim(), key.trim()]] : []];
    for (const [text, ending] of sought) {
      const texts = columns.matches(text);
      const number = /^-?\d+$/.test(text) ? Number(text) : NaN;
      positions.forEach((first, field) => {
        const [name, isText, count] = fields.subarray(FIELD_SIZE * field);
        if (!columns.text(name).toLowerCase().endsWith(ending)) return;
        for (let at = first; at < first + count; at++) {
          if (isText ? texts[values[at]] : values[at] === number) hits[at] = 1;
        }
      });
    }
    if (!hits.includes(1)) return;
    for (let id = 0; id < shapeOf.length; id++) {
      for (let shape = shapeOf[id]; shape >= 0; shape = shapes[2 * shape]) {
        found[id] |= hits[positions[shapes[2 * shape + 1]]++];
      }
    }
  }

  /**
   * By field: where its next value is, once the slices before this one have taken theirs.
   * @param {number} slice
   */
  #positionsAt(slice) {
    const { shapeOf, shapes, fields } = this;
    const positions = new Uint32Array(fields.length / FIELD_SIZE);
    for (let field = 1; field < positions.length; field++) {
      positions[field] = positions[field - 1] + fields[FIELD_SIZE * field - 1];
    }
    const uses = new Uint32Array(shapes.length / 2);
    for (let id = 0; id < slice; id++) if (shapeOf[id] >= 0) uses[shapeOf[id]]++;
    // A shape comes after the one that it extends.
    for (let shape = uses.length - 1; shape >= 0; shape--) {
      positions[shapes[2 * shape + 1]] += uses[shape];
      if (shapes[2 * shape] >= 0) uses[shapes[2 * shape]] += uses[shape];
    }
    return positions;
  }
}
