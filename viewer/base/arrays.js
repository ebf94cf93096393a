// Searching and grouping typed arrays.

const NONE = new Uint32Array();

/** Up to this many values, looking at each is quicker than a tree. */
const SHORT_RANGE = 12;

/**
 * The first position from `start` on whose value is at least `value`, in ascending `values`. It
 * gallops, so an answer near `start` is cheap.
 * @param {ArrayLike<number>} values
 * @param {number} value
 */
export function lowerBound(values, value, start = 0) {
  let low = start;
  let high = start;
  for (let step = 1; high < values.length && values[high] < value; step *= 2) {
    low = high + 1;
    high += step;
  }
  high = Math.min(high, values.length);
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * The last position whose integer is at most `value`, or -1.
 * @param {ArrayLike<number>} integers ascending
 * @param {number} value
 */
export function lastAtMost(integers, value) {
  return lowerBound(integers, Math.floor(value) + 1) - 1;
}

/**
 * Sorts the positions of `keys` by key, keeping their order, and leaves out negative keys.
 * @param {Int32Array} keys
 * @returns {(key: number) => Uint32Array} the positions that have a key
 */
export function groupBy(keys) {
  let count = 0;
  for (let i = 0; i < keys.length; i++) if (keys[i] >= count) count = keys[i] + 1;
  const starts = new Uint32Array(count + 2);
  for (let i = 0; i < keys.length; i++) if (keys[i] >= 0) starts[keys[i] + 2]++;
  for (let key = 2; key < starts.length; key++) starts[key] += starts[key - 1];
  const positions = new Uint32Array(starts[count + 1]);
  for (let i = 0; i < keys.length; i++) if (keys[i] >= 0) positions[starts[keys[i] + 1]++] = i;
  return (key) => (key < count ? positions.subarray(starts[key], starts[key + 1]) : NONE);
}

/**
 * @param {Uint32Array} tree its leaves are implied
 * @param {number} node
 */
function winner(tree, node) {
  return node < tree.length ? tree[node] : node - tree.length;
}

/** Finds the largest or the least value of any range in logarithmic time: a segment tree. */
export class Extremes {
  /** @type {Uint32Array | undefined} made when a long range is first asked for */
  #tree;

  /**
   * @param {ArrayLike<number>} values
   * @param {1 | -1} sign -1 to find the least
   */
  constructor(values, sign = 1) {
    this.values = values;
    this.sign = sign;
  }

  #grow() {
    const tree = new Uint32Array(this.values.length);
    for (let node = tree.length - 1; node > 0; node--) {
      tree[node] = this.#better(winner(tree, 2 * node), winner(tree, 2 * node + 1));
    }
    this.#tree = tree;
    return tree;
  }

  /**
   * @param {number} a
   * @param {number} b
   */
  #better(a, b) {
    return (this.values[b] - this.values[a]) * this.sign > 0 ? b : a;
  }

  /**
   * The position of the extreme.
   * @param {number} start
   * @param {number} end exclusive, and above `start`
   */
  within(start, end) {
    let best = start;
    if (end - start <= SHORT_RANGE) {
      for (let i = start + 1; i < end; i++) best = this.#better(best, i);
      return best;
    }
    const tree = this.#tree ?? this.#grow();
    let low = start + 1 + tree.length;
    for (let high = end + tree.length; low < high; low >>= 1, high >>= 1) {
      if (low & 1) best = this.#better(best, winner(tree, low++));
      if (high & 1) best = this.#better(best, winner(tree, --high));
    }
    return best;
  }
}

/**
 * The value of a key, which is made if the map lacks it.
 * @template K, V
 * @param {Map<K, V>} map
 * @param {K} key
 * @param {() => V} make
 */
export function entry(map, key, make) {
  let value = map.get(key);
  if (value === undefined) {
    value = make();
    map.set(key, value);
  }
  return value;
}
