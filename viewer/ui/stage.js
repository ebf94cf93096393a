// The timeline itself. It draws the rows that are on the screen, at most once a frame.
import { byId, canvasById } from '../base/dom.js';
import { Palette } from '../draw/palette.js';
import { Surface } from '../draw/surface.js';
import { drawOverview, drawRuler, placeOverviewWindow } from './axis.js';
import { Labels } from './labels.js';
import { Layout } from './layout.js';
import { Overlay } from './overlay.js';
import { selectedRow } from './session.js';
/** @import { Row } from '../draw/rows.js' */
/** @import { Placed } from './layout.js' */
/** @import { Session } from './session.js' */

/** Left between what is scrolled to and the edge, in CSS pixels. */
const SCROLL_MARGIN = 40;

/** The part of its row that must be in sight for a range. */
const RANGE_BOX = { top: 0, height: 18 };

export class Stage {
  layout = new Layout();
  width = 0;
  #labels = new Labels();
  #scroller = byId('scroller');
  #surface = new Surface(canvasById('bars'), canvasById('ink'));
  #isRequested = false;
  #areLabelsStale = true;
  /** What the overview was drawn for. */
  #overview = '';

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.overlay = new Overlay(session, this.layout, this.#surface);
    session.on(['view', 'paint'], () => this.#request());
    session.on(['selection', 'scroll'], () => this.#request(true));
    session.on(['rows'], () => this.#arrange());
    session.on(['reveal'], () => this.#reveal());
    session.on(['chain'], () => this.scrollTo(0));
    this.#scroller.addEventListener('scroll', () => this.scrollTo(this.#scroller.scrollTop));
    addEventListener('themechange', () => {
      this.#surface.palette = new Palette();
      this.#request();
    });
    addEventListener('resize', () => this.#request());
    new ResizeObserver(() => {
      // A smaller window or a taller panel must not hide what was selected.
      const { showsSelection } = this;
      this.#arrange();
      if (showsSelection) this.#reveal();
      // The canvases have been stretched, so this cannot wait for the next frame.
      this.draw();
    }).observe(this.#scroller);
    this.#arrange();
  }

  /** @param {number} top */
  scrollTo(top) {
    if (this.#scroller.scrollTop !== top) this.#scroller.scrollTop = top;
    this.layout.scrollTop = Math.round(this.#scroller.scrollTop);
    this.session.tell('scroll');
  }

  /**
   * @param {Row | undefined} row
   * @param {number} offset how much of it is above the top
   */
  scrollToRow(row, offset) {
    const { layout } = this;
    const placed = row && layout.find(row);
    this.scrollTo(placed && !this.session.pinned.has(row)
      ? layout.scrollTop + placed.y - layout.pinnedHeight + Math.min(offset, row.height) : 0);
  }

  /**
   * Scrolls within the pinned row at a height; false if there is none that does not fit.
   * @param {number} y
   * @param {number} pixels
   */
  scrollPinned(y, pixels) {
    const placed = this.layout.pinned.find((each) => y >= each.y && y < each.y + each.height);
    if (!placed || placed.height === placed.row.height) return false;
    placed.skip = Math.round(
      Math.max(Math.min(placed.skip + pixels, placed.row.height - placed.height), 0));
    this.session.tell('scroll');
    return true;
  }

  get showsSelection() {
    const { layout, session: { selection, pinned } } = this;
    const row = selection && selectedRow(selection);
    if (!row) return false;
    const box = selection.kind === 'range' ? { row, ...RANGE_BOX } : selection;
    const { y, isShown } = layout.boxOf(box);
    return isShown && y < layout.height && (y >= layout.pinnedHeight || pinned.has(row));
  }

  #arrange() {
    const height = this.#scroller.clientHeight;
    this.layout.arrange(this.session, height);
    byId('rows').style.height = `${Math.max(this.layout.wholeHeight + 20, height)}px`;
    byId('stage').style.height = `${height}px`;
    this.width = byId('ink').clientWidth;
    byId('axis').style.setProperty('--width', `${this.width}px`);
    this.scrollTo(this.#scroller.scrollTop);
  }

  #reveal() {
    const { layout, session: { selection, pinned } } = this;
    const row = selection && selectedRow(selection);
    const placed = row && layout.find(row);
    if (!placed) return;
    const { top, height } = selection.kind === 'range' ? RANGE_BOX : selection;
    if (pinned.has(row)) {
      const skip = Math.min(Math.max(placed.skip, top + height - placed.height), top);
      this.scrollPinned(placed.y, skip - placed.skip);
      return;
    }
    const bottom = placed.y + top + height;
    if (placed.y + top >= layout.pinnedHeight && bottom <= layout.height) return;
    // The row's top too, if both fit.
    const toTop = placed.y - layout.pinnedHeight - SCROLL_MARGIN;
    this.scrollTo(layout.scrollTop + Math.max(toTop, bottom + SCROLL_MARGIN - layout.height));
  }

  #request(areLabelsStale = false) {
    this.#areLabelsStale ||= areLabelsStale;
    if (this.#isRequested) return;
    this.#isRequested = true;
    requestAnimationFrame(() => this.#isRequested && this.draw());
  }

  draw() {
    const { session, layout, width } = this;
    const surface = this.#surface;
    this.#isRequested = false;
    if (!width) return;
    if (this.#areLabelsStale) this.#labels.update(session, layout);
    this.#areLabelsStale = false;

    surface.begin(session.view, width, layout.height);
    for (const placed of layout.pinned) {
      this.#drawRows([placed], placed.y, placed.y + placed.height);
    }
    this.#drawRows(layout.scrolling(), layout.pinnedHeight, layout.height);
    surface.fill(0, surface.width, layout.pinnedHeight, Number(layout.pinnedHeight > 0),
      surface.palette.pixel('quiet'));
    surface.end();
    this.overlay.draw();

    drawRuler(session, surface.palette, width);
    placeOverviewWindow(session);
    const overview = `${width} ${devicePixelRatio} ${surface.palette.css('ground')}`;
    if (overview !== this.#overview) drawOverview(session.trace, surface.palette, width);
    this.#overview = overview;
  }

  /**
   * @param {Placed[]} rows
   * @param {number} top
   * @param {number} bottom
   */
  #drawRows(rows, top, bottom) {
    const surface = this.#surface;
    [surface.top, surface.bottom] = [top, bottom];
    for (const { row, y, height, skip } of rows) {
      row.draw(surface, y - skip);
      surface.fill(0, surface.width, y + height - 1, 1, surface.palette.pixel('rule'));
    }
  }
}
