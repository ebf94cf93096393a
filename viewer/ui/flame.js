// A flame graph, with its root at the top. A click on a call widens it.
import { button, element, fill, percent } from '../base/dom.js';
import { formatShare } from '../base/format.js';
import { hueColor, hueOf } from '../draw/palette.js';
/** @import { Call } from '../trace/totals.js' */

const LEVEL_HEIGHT = 18;

/** Narrower calls are left out until a click makes room for them. */
const LEAST_SHARE = 0.002;

/** Calls deeper than this under the widened one are left out likewise. */
const MOST_LEVELS = 60;

/** @typedef {{path: Call[], left: number, share: number}} Box its call is the path's last */

/**
 * @param {Call[]} widened the path from the root to the call that has the whole width
 * @returns {Box[]}
 */
function arrange(widened) {
  const boxes = widened
    .map((_, level) => ({ path: widened.slice(0, level + 1), left: 0, share: 1 }));
  const whole = widened[widened.length - 1].weight;
  for (let i = boxes.length - 1; i < boxes.length; i++) {
    const { path } = boxes[i];
    if (path.length - widened.length >= MOST_LEVELS) break;
    let { left } = boxes[i];
    const callees = [...path[path.length - 1].callees.values()].sort((a, b) => b.weight - a.weight);
    for (const callee of callees) {
      const share = callee.weight / whole;
      if (share >= LEAST_SHARE) boxes.push({ path: [...path, callee], left, share });
      left += share;
    }
  }
  return boxes;
}

/**
 * @param {Call} root
 * @param {(weight: number) => string} format
 */
export function flameGraph(root, format) {
  const graph = element('div.flame');

  /** @param {Call[]} widened */
  function show(widened) {
    const boxes = arrange(widened);
    fill(graph, boxes.map(({ path, left, share }) => {
      const { name, weight } = path[path.length - 1];
      const box = button('call', () => show(path), name);
      box.title = `${name}: ${format(weight)}, ${formatShare(weight / root.weight)}`;
      box.style.left = percent(left);
      box.style.width = percent(share);
      box.style.top = `${(path.length - 1) * LEVEL_HEIGHT}px`;
      if (path.length > 1) box.style.background = hueColor(hueOf(name));
      return box;
    }));
    graph.style.height = `${boxes[boxes.length - 1].path.length * LEVEL_HEIGHT}px`;
  }

  show([root]);
  return graph;
}
