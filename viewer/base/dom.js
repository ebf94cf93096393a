// Making elements. Strings become text nodes and attribute values, and are never parsed as markup.

/** The letters that a long name keeps of its end. */
const ENDING = 10;

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @param {string} tag with any classes, as in `td.number`
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split('.');
  const made = document.createElement(name);
  made.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  fill(made, children);
  return made;
}

/**
 * Replaces an element's children.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) if (child) parent.append(child);
}

/**
 * @param {string} kind its class
 * @param {() => void} action
 * @param {Child[]} children
 */
export function button(kind, action, ...children) {
  const made = element(`button.${kind}`, { type: 'button' }, ...children);
  made.addEventListener('click', action);
  return made;
}

/**
 * A name that loses its middle where it does not fit, since either end may tell it from others.
 * @param {string} text
 */
export function nameOf(text) {
  const letters = [...text.slice(0, 200)].length > 2 * ENDING ? [...text.slice(-2 * ENDING)] : [];
  const ending = letters.slice(-ENDING).join('');
  if (!ending) return element('span.name', {}, text);
  return element('span.name.parted', {}, element('span', {}, text.slice(0, -ending.length)),
    element('span', {}, ending));
}

/**
 * An element of the page's own HTML.
 * @param {string} id
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function canvasById(id) {
  return /** @type {HTMLCanvasElement} */ (byId(id));
}

/**
 * Appends the first `count` items, and a button that adds more.
 * @template T
 * @param {HTMLElement} parent
 * @param {T[]} items
 * @param {number} count
 * @param {(item: T) => HTMLElement} render
 * @param {(more: HTMLElement) => HTMLElement} wrap fits the button to the parent
 */
export function appendSome(parent, items, count, render, wrap = (more) => more) {
  parent.append(...items.slice(0, count).map(render));
  const rest = items.slice(count);
  if (!rest.length) return parent;
  const more = wrap(button('link', () => {
    more.remove();
    appendSome(parent, rest, 200, render, wrap);
  }, `${rest.length.toLocaleString('en')} more…`));
  parent.append(more);
  return parent;
}

/** @param {number} share */
export function percent(share) {
  return `${(100 * share).toFixed(3)}%`;
}
