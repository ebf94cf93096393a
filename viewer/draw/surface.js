// What rows draw on: two canvases, one over the other.
//
// Bars are written straight into the pixels of the lower one, a line at a time, so a lane costs the
// same whether it has ten slices or a million. Its pixels are as wide as the screen's and as tall
// as CSS's, so x is in device pixels and y in CSS pixels. The upper one has text and arrows.
import { Palette, blend } from './palette.js';
/** @import { Span } from '../base/documents.js' */
/** @import { Lane } from '../trace/lane.js' */

/**
 * @typedef {object} LaneStyle
 * @property {(id: number) => number} color
 * @property {(id: number) => string} [label]
 * @property {(id: number) => boolean} [isInstant]
 * @property {(id: number) => boolean} [isUnfinished]
 * @property {boolean} [isSolid] whether its intervals are one bar, without gaps or tints
 * @property {string} [ground] a colour's name
 */

/** In CSS pixels. */
const LEAST_LABELLED = 34;
const LEAST_WITH_ENDING = 70;
const LABEL_MARGIN = 4;
const OPEN_END = 28;

/** In UTF-16 units. */
const SHORT_TEXT = 16;
const LONGEST_ENDING = 200;

/** How strongly a cell shows that holds next to nothing. */
const FAINTEST = 0.6;

/** A thin bar needs more contrast than a wide one: this share of its colour is not the text's. */
const THIN_TINT = 0.85;

/**
 * Sizes a canvas for the screen's density, and clears it. Its units are then CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function prepareCanvas(canvas, width, height) {
  resize(canvas, Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio));
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width + 1, height + 1);
  context.textBaseline = 'middle';
  return context;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
function resize(canvas, width, height) {
  if (canvas.width !== width) canvas.width = width;
  if (canvas.height !== height) canvas.height = height;
}

/**
 * Calling fill() costs more than writing a few pixels.
 * @param {Int32Array} pixels
 * @param {number} start
 * @param {number} end
 * @param {number} pixel
 */
function fillLine(pixels, start, end, pixel) {
  if (end - start > 16) pixels.fill(pixel, start, end);
  else for (let x = start; x < end; x++) pixels[x] = pixel;
}

export class Surface {
  palette = new Palette();
  from = 0;
  to = 1;
  /** Device pixels for each nanosecond, and for each CSS pixel. */
  scale = 1;
  ratio = 1;
  /** The width of the narrowest bar. */
  cell = 1;
  width = 1;
  /** Nothing is drawn outside these. */
  top = 0;
  bottom = 1;

  #image = new ImageData(1, 1);
  #pixels = new Int32Array(1);
  #line = new Int32Array(1);
  /** @type {Map<string, number>} */
  #letterWidths = new Map();

  /**
   * @param {HTMLCanvasElement} bars
   * @param {HTMLCanvasElement} ink
   */
  constructor(bars, ink) {
    this.bars = bars;
    this.ink = prepareCanvas(ink, 1, 1);
  }

  /**
   * @param {Span} view
   * @param {number} cssWidth
   * @param {number} cssHeight
   */
  begin({ from, to }, cssWidth, cssHeight) {
    this.ratio = devicePixelRatio;
    this.cell = Math.max(Math.floor(this.ratio), 1);
    this.width = Math.max(Math.round(cssWidth * this.ratio), 1);
    [this.top, this.bottom] = [0, Math.max(cssHeight, 1)];
    [this.from, this.to, this.scale] = [from, to, this.width / (to - from)];
    if (this.#image.width !== this.width || this.#image.height !== this.bottom) {
      this.#image = new ImageData(this.width, this.bottom);
      this.#pixels = new Int32Array(this.#image.data.buffer);
      this.#line = new Int32Array(this.width);
      resize(this.bars, this.width, this.bottom);
    }
    this.#pixels.fill(this.palette.pixel('ground'));
    prepareCanvas(this.ink.canvas, cssWidth, cssHeight);
    this.ink.font = this.palette.font;
    this.ink.fillStyle = this.palette.css('text');
  }

  end() {
    this.bars.getContext('2d', { alpha: false })?.putImageData(this.#image, 0, 0);
  }

  /**
   * A whole pixel, held within the surface.
   * @param {number} time
   */
  x(time) {
    return Math.round(Math.max(0, Math.min((time - this.from) * this.scale, this.width)));
  }

  /**
   * @param {number} y
   * @param {number} height
   */
  shows(y, height) {
    return y + height > this.top && y < this.bottom;
  }

  /**
   * @param {number} left
   * @param {number} right
   * @param {number} y
   * @param {number} height
   * @param {number} pixel
   */
  fill(left, right, y, height, pixel) {
    const pixels = this.#pixels;
    const { width } = this;
    const start = Math.max(left, 0);
    const end = Math.min(right, width);
    const stop = Math.min(y + height, this.bottom) * width;
    for (let row = Math.max(y, this.top) * width; row < stop; row += width) {
      fillLine(pixels, row + start, row + end, pixel);
    }
  }

  /**
   * Writes as much of a text as fits between two places, if they are far enough apart.
   * @param {() => string} getText
   * @param {number} left
   * @param {number} right
   * @param {number} middle its y
   * @param {boolean} mayCut false for a number, a part of which would mislead
   */
  label(getText, left, right, middle, mayCut = true) {
    const room = (right - left) / this.ratio;
    if (room < LEAST_LABELLED || middle - 5 < this.top || middle > this.bottom) return;
    const whole = getText();
    const text = this.#fit(whole, room - 2 * LABEL_MARGIN);
    if (!text || (text !== whole && !mayCut)) return;
    this.ink.fillText(text, Math.round(left / this.ratio) + LABEL_MARGIN, middle + 0.5);
  }

  /**
   * A long text loses its middle, since either end may tell it from its neighbours.
   * @param {string} text
   * @param {number} room
   */
  #fit(text, room) {
    const [head] = this.#take(text, room);
    if (head.length === text.length) return text;
    const left = room + LABEL_MARGIN / 2 - this.#letterWidth('…');
    const ending = room < LEAST_WITH_ENDING || text.length < SHORT_TEXT ? []
      : [...text.slice(-LONGEST_ENDING)].reverse();
    const [tail, width] = this.#take(ending, left * 0.4);
    return `${this.#take(head, left - width)[0]}…${[...tail].reverse().join('')}`;
  }

  /**
   * The first letters that fit, and their width.
   * @param {Iterable<string>} letters
   * @param {number} room
   * @returns {[string, number]}
   */
  #take(letters, room) {
    let taken = '';
    let used = 0;
    for (const letter of letters) {
      const width = this.#letterWidth(letter);
      if (used + width > room) break;
      taken += letter;
      used += width;
    }
    return [taken, used];
  }

  /** @param {string} letter */
  #letterWidth(letter) {
    let width = this.#letterWidths.get(letter);
    if (width === undefined) {
      // At least 1, so that a long run of invisible letters is cut too.
      width = Math.max(this.ink.measureText(letter).width, 1);
      this.#letterWidths.set(letter, width);
    }
    return width;
  }

  /**
   * @param {Lane} lane
   * @param {number} y
   * @param {number} height
   * @param {LaneStyle} style
   */
  paintLane(lane, y, height, style) {
    const { cell, width } = this;
    const line = this.#line;
    const leastLabelled = LEAST_LABELLED * this.ratio;
    const ground = this.palette.pixel(style.ground ?? 'ground');
    const text = this.palette.pixel('text');
    /** @type {[x: number, pixel: number][]} */
    const instants = [];
    let painted = 0;
    let roomForInstant = 0;
    line.fill(ground);
    lane.visit(this.from, this.to, cell / this.scale, {
      wide: (id, from, to) => {
        const left = Math.max(this.x(from), painted);
        const right = this.x(to);
        const gap = Number(!style.isSolid && right - left > 4 * cell && right < width);
        fillLine(line, left, right - gap, style.color(id));
        if (style.isUnfinished?.(id)) this.#fray(left, right, ground);
        const { label } = style;
        if (label && right - left >= leastLabelled) {
          this.label(() => label(id), left, right, y + height / 2);
        }
      },
      narrow: (id, column, cover) => {
        const color = style.color(id);
        const left = column * cell;
        if (!cover && left >= roomForInstant && style.isInstant?.(id)) {
          instants.push([left, color]);
          roomForInstant = left + 8 * cell;
        }
        const tinted = blend(color, text, cover > 0 ? THIN_TINT : 1);
        const pixel = style.isSolid ? color : blend(tinted, ground, Math.min(FAINTEST + cover, 1));
        painted = Math.min(left + cell, width);
        fillLine(line, left, painted, pixel);
      },
    });
    const stop = Math.min(y + height, this.bottom);
    for (let row = Math.max(y, this.top); row < stop; row++) this.#pixels.set(line, row * width);
    for (const [x, pixel] of instants) this.#paintInstant(x, y, height, pixel);
  }

  /**
   * Lets the line's bar fade out in dashes, to show that it has no end.
   * @param {number} left
   * @param {number} right
   * @param {number} ground
   */
  #fray(left, right, ground) {
    const length = Math.min(OPEN_END * this.ratio, (right - left) / 2);
    for (let x = Math.ceil(right - length); x < right; x++) {
      const isGap = (right - x) % (4 * this.cell) < this.cell;
      this.#line[x] = blend(this.#line[x], ground, isGap ? 0 : (right - x) / length);
    }
  }

  /**
   * A pin: a point with a head.
   * @param {number} x
   * @param {number} y
   * @param {number} height
   * @param {number} color
   */
  #paintInstant(x, y, height, color) {
    const pixel = blend(color, this.palette.pixel('text'), 0.7);
    for (let step = 0; step < 4; step++) {
      const reach = (3 - step) * this.cell;
      this.fill(x - reach, x + this.cell + reach, y + 2 * step, step < 3 ? 2 : height - 6, pixel);
    }
  }
}
