// The colours of the style sheet, as pixels of an ImageData and as strings for a canvas.

const HUE_COUNT = 18;

/**
 * A number for a name, which its digits do not change: numbered slices look alike.
 * @param {string} name
 */
export function hueOf(name) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < name.length; i++) {
    const code = name.charCodeAt(i);
    if (code < 0x30 || code > 0x39) hash = Math.imul(hash ^ code, 0x01000193);
  }
  return ((hash ^ (hash >>> 15)) >>> 0) % HUE_COUNT;
}

/**
 * A CSS colour. The hues leave out red, which is kept for what went wrong, and every other one is
 * a shade darker, to tell neighbours apart.
 * @param {number} hue
 */
export function hueColor(hue) {
  const degrees = 55 + (hue * 290) / HUE_COUNT;
  return `oklch(var(--slice-lightness-${hue % 2}) var(--slice-chroma) ${degrees.toFixed(0)})`;
}

/**
 * @param {number} pixel
 * @param {number} ground
 * @param {number} share of `pixel`, from 0 to 1
 */
export function blend(pixel, ground, share) {
  const part = (share * 256) | 0;
  const rest = 256 - part;
  const redBlue = ((pixel & 0xff00ff) * part + (ground & 0xff00ff) * rest) >>> 8;
  const green = ((pixel & 0xff00) * part + (ground & 0xff00) * rest) >>> 8;
  return 0xff000000 | (redBlue & 0xff00ff) | (green & 0xff00);
}

/** Holds for one theme. */
export class Palette {
  #style = getComputedStyle(document.documentElement);
  #probe = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true }));

  /** @type {Map<string, number>} */
  #pixels = new Map();

  hues = Int32Array.from({ length: HUE_COUNT }, (_, hue) => this.#toPixel(hueColor(hue)));
  font = `11px ${this.css('font')}`;

  /** @param {string} name of a custom property, without its dashes */
  css(name) {
    return this.#style.getPropertyValue(`--${name}`).trim();
  }

  /** @param {string} name */
  pixel(name) {
    let pixel = this.#pixels.get(name);
    if (pixel === undefined) {
      pixel = this.#toPixel(this.css(name));
      this.#pixels.set(name, pixel);
    }
    return pixel;
  }

  /** @param {string} color */
  #toPixel(color) {
    this.#probe.fillStyle = color.replace(/var\(--(.+?)\)/g, (_, name) => this.css(name));
    this.#probe.fillRect(0, 0, 1, 1);
    return new Int32Array(this.#probe.getImageData(0, 0, 1, 1).data.buffer)[0];
  }
}
