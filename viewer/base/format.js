// Numbers and times as people read them. Times are nanoseconds.

/** @type {[name: string, digits: number][]} */
const TIME_UNITS = [['s', 9], ['ms', 6], ['µs', 3], ['ns', 0]];

const WHOLE = new Intl.NumberFormat('en');

/** @param {number} value */
export function formatCount(value) {
  return WHOLE.format(value);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  const ending = noun.endsWith('s') ? 'es' : 's';
  return `${formatCount(count)} ${noun}${count === 1 ? '' : ending}`;
}

/** @param {number} ns */
function unitOf(ns) {
  return TIME_UNITS.find(([, digits]) => Math.abs(ns) >= 10 ** digits) ?? TIME_UNITS[3];
}

/**
 * Three digits, or all that precede the point.
 * @param {number} value
 */
function brief(value) {
  return String(Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
}

/** @param {number} ns */
export function formatTime(ns) {
  const [name, digits] = unitOf(ns);
  return `${brief(ns / 10 ** digits)} ${name}`;
}

/** @param {number} ms */
export function formatMs(ms) {
  return ms ? formatTime(ms * 1e6) : '0 ms';
}

/**
 * To the nanosecond. It moves the point among the digits, since dividing would round.
 * @param {number} ns not negative
 * @param {number} like a time whose unit to use
 */
export function formatExact(ns, like = ns) {
  const [name, digits] = unitOf(like);
  const all = String(Math.round(ns)).padStart(digits + 1, '0');
  const point = all.length - digits;
  const fraction = all.slice(point).replace(/0+$/, '');
  return `${all.slice(0, point)}${fraction && '.'}${fraction} ${name}`;
}

/** @param {number} share */
export function formatShare(share) {
  return `${(100 * share).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;
}

/**
 * With a prefix, such as `2.4 GHz`.
 * @param {number} value
 * @param {string} unit
 */
export function formatQuantity(value, unit) {
  if (unit === 'ns') return formatTime(value);
  const power = Math.max(0, Math.min(Math.floor(Math.log10(Math.abs(value)) / 3), 5));
  const prefix = ['', 'k', 'M', 'G', 'T', 'P'][power];
  const digits = brief(value / 1000 ** power);
  if (unit === 'Hz' || unit === 'B') return `${digits} ${prefix}${unit}`;
  return `${digits}${prefix} ${unit}`.trim();
}

/**
 * The least of 1, 2 and 5 times a power of ten that is at least `least`.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}
