// A flame graph, with its root at the top. A click on a call widens it.
import { button, element, fill, nameOf, percent } from './dom.js';
import { formatShare } from './format.js';
/** @import { Call } from './call.js' */
/** @import { Child } from './dom.js' */

const LEVEL_HEIGHT = 18;

/** Narrower calls are left out until a click makes room for them. */
const LEAST_SHARE = 0.002;
const LEAST_LABELLED = 0.02;

/** Calls deeper than this under the widened one are left out likewise. */
const MOST_LEVELS = 100;

/** @typedef {{call: Call, caller?: Box, level: number, left: number, share: number}} Box */

/**
 * @typedef {object} FlameStyle
 * @property {(call: Call) => string} amount
 * @property {(call: Call) => string} color in CSS
 * @property {(call: Call) => string} [remark] for its box
 * @property {(call: Call) => number} [width] its weight by default
 */

/** What the reader chose stays for the next graph. */
export const flameChoices = { isInverted: false, query: '' };

/**
 * @param {Box} widened the one that has the whole width
 * @param {(call: Call) => number} width
 */
function arrange(widened, width) {
  /** @type {Box[]} */
  const boxes = [];
  for (let box = /** @type {Box | undefined} */ (widened); box; box = box.caller) {
    boxes.unshift({ ...box, left: 0, share: 1 });
  }
  for (let i = boxes.length - 1; i < boxes.length; i++) {
    const caller = boxes[i];
    if (caller.level - widened.level >= MOST_LEVELS) break;
    let { left } = caller;
    for (const call of [...caller.call.callees.values()].sort((a, b) => width(b) - width(a))) {
      const share = width(call) / width(widened.call);
      if (share >= LEAST_SHARE) boxes.push({ call, caller, level: caller.level + 1, left, share });
      left += share;
    }
  }
  return boxes;
}

/** @param {Call} call */
function isMatch({ name, places }) {
  const query = flameChoices.query.trim().toLowerCase();
  return query !== '' && [name, ...places?.keys() ?? []].join('\n').toLowerCase().includes(query);
}

/**
 * @param {Call} upright
 * @param {FlameStyle} style
 * @param {Child[]} controls further ones, to come first
 */
export function flameGraph(upright, style, ...controls) {
  const { amount, color, remark, width = (call) => call.weight } = style;
  const graph = element('div.flame');
  const [matched, told] = [element('output.quiet'), element('span.told')];
  /** @param {Call} call */
  const describe = (call) => `${[call.name, call.place].filter(Boolean).join(' at ')}: ${
    amount(call)}, ${formatShare(call.weight / (upright.weight || 1))}`;

  /** @param {Box} widened */
  function show(widened) {
    const boxes = arrange(widened, width);
    fill(graph, boxes.map((box) => {
      const { call, level, left, share } = box;
      const made = button('call', () => show(box), nameOf(call.name),
        ...[level ? remark?.(call) : amount(call), call.place.replace(/.*\//, '')]
          .map((text) => text && element('small', {}, text)));
      made.classList.toggle('narrow', share < LEAST_LABELLED);
      made.title = describe(call);
      made.onpointerenter = () => fill(told, [made.title]);
      Object.assign(made.style, {
        left: percent(left), width: percent(share), top: `${level * LEVEL_HEIGHT}px`,
        background: level && isMatch(call) ? 'var(--match)' : level ? color(call) : '',
      });
      return made;
    }));
    graph.style.height = `${(boxes[boxes.length - 1].level + 1) * LEVEL_HEIGHT}px`;
    search.oninput = () => {
      flameChoices.query = search.value;
      show(widened);
    };
    let weight = 0;
    if (search.value.trim()) {
      upright.walk((path) => {
        const isFound = isMatch(path[path.length - 1]);
        if (isFound) weight += path[path.length - 1].weight;
        return isFound;
      });
    }
    graph.classList.toggle('searched', weight > 0);
    fill(matched, [search.value.trim() && `${formatShare(weight / (upright.weight || 1))} match`]);
  }

  const search = /** @type {HTMLInputElement} */ (element('input', {
    placeholder: 'Find a function or a file', 'aria-label': 'Search the flame graph',
    value: flameChoices.query,
  }));
  const invert = button('tool.invert', () => {
    flameChoices.isInverted = !flameChoices.isInverted;
    showWhole();
  }, 'Inverted');
  invert.title = 'Each function by its own time, with its callers below';
  function showWhole() {
    invert.setAttribute('aria-pressed', String(flameChoices.isInverted));
    const call = flameChoices.isInverted ? upright.inverted() : upright;
    show({ call, level: 0, left: 0, share: 1 });
  }

  showWhole();
  return element('div', {},
    element('div.controls', {}, ...controls, invert, search, matched, told), graph);
}
