// A node of a flame graph.
import { entry } from './arrays.js';

export class Call {
  /** @type {Map<string, Call>} */
  callees = new Map();
  /** With its callees. */
  weight = 0;
  /** In a comparison, what it weighed before. */
  before = 0;
  /** @type {Map<string, number> | undefined} its weight by file and line */
  places;

  /** @param {string} name */
  constructor(name) {
    this.name = name;
  }

  /**
   * @param {string} name
   * @param {number} weight
   * @returns {Call} the callee
   */
  add(name, weight, place = '', before = 0) {
    const callee = entry(this.callees, name, () => new Call(name));
    callee.weight += weight;
    callee.before += before;
    if (place) (callee.places ??= new Map()).set(place, (callee.places.get(place) ?? 0) + weight);
    return callee;
  }

  /** Where most of its weight is. */
  get place() {
    return [...this.places ?? []].sort((a, b) => b[1] - a[1])[0]?.[0] ?? '';
  }

  /** @param {'weight' | 'before'} side */
  self(side = 'weight') {
    let own = this[side];
    for (const callee of this.callees.values()) own -= callee[side];
    return Math.max(own, 0);
  }

  /**
   * Visits all that it calls, each before its own callees. No stack is too deep for this.
   * @param {(path: Call[]) => boolean | void} visit true passes over what the last one calls
   */
  walk(visit) {
    /** @type {Call[]} */
    const path = [];
    for (const open = [this.callees.values()]; open.length;) {
      const { value: call } = open[open.length - 1].next();
      path.length = open.length - 1;
      if (!call) open.pop();
      else if (path.push(call) && !visit(path)) open.push(call.callees.values());
    }
  }

  /** Each function by its own weight, with its callers under it. */
  inverted() {
    const root = Object.assign(new Call(this.name), { weight: this.weight, before: this.before });
    this.walk((path) => {
      const [own, before] = [path[path.length - 1].self(), path[path.length - 1].self('before')];
      if (!own && !before) return;
      path.reduceRight((callee, { name, place }) => callee.add(name, own, place, before), root);
    });
    return root;
  }
}
