// The mouse, and touch: hovering, clicking, dragging and the wheel.
import { byId, element, fill } from '../base/dom.js';
import { formatTime } from '../base/format.js';
import { Group } from '../draw/rows.js';
/** @import { Item } from '../draw/rows.js' */
/** @import { Session } from './session.js' */
/** @import { Stage } from './stage.js' */

/** In CSS pixels: a press that moves less is a click. */
const LEAST_DRAG = 4;

const DOUBLE_CLICK_MS = 500;

const ZOOM_PER_WHEEL_PIXEL = 0.004;
const WHEEL_PIXELS_PER_LINE = 30;

/** @typedef {{x: number, y: number}} Point within the element that was pressed */

/**
 * @param {HTMLElement} target
 * @param {MouseEvent} event
 * @returns {Point}
 */
function pointOn(target, event) {
  const { left, top } = target.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

/**
 * @param {HTMLElement} target
 * @param {(start: Point, event: PointerEvent) => {move: (to: Point) => void,
 *   drop?: () => void, click?: () => void}} begin
 */
export function onDrag(target, begin) {
  target.addEventListener('pointerdown', (press) => {
    if (press.button > 1) return;
    const start = pointOn(target, press);
    const gesture = begin(start, press);
    const ended = new AbortController();
    const { signal } = ended;
    let isDrag = false;
    target.setPointerCapture(press.pointerId);
    target.addEventListener('pointermove', (event) => {
      const distance = Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY);
      isDrag ||= distance >= LEAST_DRAG;
      if (isDrag) gesture.move(pointOn(target, event));
    }, { signal });
    target.addEventListener('pointerup', () => gesture[isDrag ? 'drop' : 'click']?.(), { signal });
    target.addEventListener('lostpointercapture', () => ended.abort(), { signal });
  });
}

export class Pointer {
  /** @type {number | undefined} the share of the view's width that it hovers at */
  anchor;
  /** @type {{press: PointerEvent, isDouble: boolean} | undefined} the click that selected last */
  #lastClick;

  /**
   * @param {Session} session
   * @param {Stage} stage
   */
  constructor(session, stage) {
    this.session = session;
    this.stage = stage;
    const ink = byId('ink');
    onDrag(ink, (start, event) => {
      const pans = event.shiftKey || event.button === 1 || event.pointerType === 'touch';
      const gesture = pans ? this.#panning(start) : this.#selecting(start, false);
      return { ...gesture, click: () => this.#click(start, event) };
    });
    onDrag(byId('ruler'), (start) => this.#selecting(start, true));
    onDrag(byId('overview'), (start) => this.#framing(start));
    for (const type of /** @type {const} */ (['pointerdown', 'mousedown', 'click'])) {
      addEventListener(type, (event) => this.#takeSecondClick(event), { capture: true });
    }
    ink.addEventListener('pointermove', (event) => this.#hover(event));
    ink.addEventListener('pointerleave', () => {
      this.anchor = undefined;
      byId('tooltip').hidden = true;
    });
    session.on(['view', 'scroll'], () => {
      byId('tooltip').hidden = true;
    });
    byId('timeline').addEventListener('wheel', (event) => this.#wheel(event), { passive: false });
  }

  /** @param {number} x */
  #timeAt(x) {
    const { view, span } = this.session;
    return view.from + (x / this.stage.width) * span;
  }

  /** @param {Point} point */
  #itemAt({ x, y }) {
    const [placed] = this.stage.layout.between(y, y);
    return placed?.row.pick(this.#timeAt(x), y - placed.y + placed.skip,
      this.session.span / this.stage.width);
  }

  /**
   * @param {Point} point
   * @param {PointerEvent} press
   */
  #click(point, press) {
    const { session } = this;
    const row = this.stage.layout.between(point.y, point.y).at(0)?.row;
    if (row instanceof Group) {
      session.fold(row);
      return;
    }
    const item = this.#itemAt(point);
    this.#lastClick = item && { press, isDouble: false };
    session.tab = '';
    if (item && session.showFrame(item)) return;
    session.select(item);
    session.reveal();
  }

  /**
   * The first click may have moved the rows and opened the panel, so the second is taken wherever
   * it lands.
   * @param {MouseEvent} event
   */
  #takeSecondClick(event) {
    const last = this.#lastClick;
    if (!last) return;
    if (event.type === 'pointerdown') {
      const { press } = last;
      last.isDouble = !last.isDouble && event.timeStamp - press.timeStamp < DOUBLE_CLICK_MS
        && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) < LEAST_DRAG;
      if (last.isDouble) this.session.fitSelection();
      else this.#lastClick = undefined;
    }
    if (!last.isDouble) return;
    event.stopPropagation();
    if (event.type !== 'pointerdown') event.preventDefault();
    if (event.type === 'click') this.#lastClick = undefined;
  }

  /** @param {Point} start */
  #panning(start) {
    let last = start;
    return {
      move: (/** @type {Point} */ to) => {
        this.session.pan((last.x - to.x) / this.stage.width);
        this.stage.scrollTo(this.stage.layout.scrollTop + last.y - to.y);
        last = to;
      },
    };
  }

  /**
   * The totals wait for the drop, so that dragging stays smooth.
   * @param {Point} start
   * @param {boolean} takesAllRows
   */
  #selecting(start, takesAllRows) {
    const { session, stage } = this;
    const anchor = this.#timeAt(start.x);
    return {
      move: (/** @type {Point} */ { x, y }) => {
        const [from, to] = [anchor, this.#timeAt(x)].sort((a, b) => a - b)
          .map((time) => Math.round(Math.max(0, Math.min(time, session.trace.end))));
        const crossed = stage.layout.between(Math.min(start.y, y), Math.max(start.y, y))
          .map(({ row }) => row).filter((row) => !(row instanceof Group && row.isOpen));
        const rows = takesAllRows || !crossed.length ? [session.tree.root] : crossed;
        session.selection = { kind: 'range', from, to, rows };
        session.tell('paint');
      },
      drop: () => {
        if (session.tab === 'List') session.tab = '';
        session.select(session.selection);
      },
    };
  }

  /**
   * On the overview, a drag from within the window moves it, and any other draws a new one.
   * @param {Point} start
   */
  #framing(start) {
    const { session } = this;
    const { view: { from, to }, span, trace } = session;
    /** @param {Point} point */
    const timeOf = ({ x }) => (x / this.stage.width) * trace.end;
    const anchor = timeOf(start);
    session.tell('jump');
    const movesWindow = anchor > from && anchor < to && span < 0.9 * trace.end;
    return {
      move: (/** @type {Point} */ point) => {
        const time = timeOf(point);
        if (movesWindow) session.show(from + time - anchor, to + time - anchor);
        else session.show(Math.min(anchor, time), Math.max(anchor, time));
      },
      click: () => session.show(anchor - span / 2, anchor + span / 2),
    };
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    const unit = event.deltaMode ? WHEEL_PIXELS_PER_LINE : 1;
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    if (event.ctrlKey || event.metaKey || event.altKey) {
      const anchor = Math.max(pointOn(byId('ink'), event).x / this.stage.width, 0);
      this.session.zoom(Math.exp(event.deltaY * unit * ZOOM_PER_WHEEL_PIXEL), anchor);
    } else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) {
      this.session.pan((sideways * unit) / this.stage.width);
    } else if (!this.stage.scrollPinned(pointOn(byId('ink'), event).y, event.deltaY * unit)) {
      return;
    }
    event.preventDefault();
  }

  /** @param {PointerEvent} event */
  #hover(event) {
    const point = pointOn(byId('ink'), event);
    this.anchor = point.x / this.stage.width;
    const item = event.buttons ? undefined : this.#itemAt(point);
    const tooltip = byId('tooltip');
    tooltip.hidden = !item;
    if (!item) return;
    fill(tooltip, [element('b', {}, this.#lengthOf(item)), item.name.slice(0, 400)]);
    const { width, height } = tooltip.getBoundingClientRect();
    tooltip.style.left = `${Math.min(event.clientX + 14, innerWidth - width - 6)}px`;
    tooltip.style.top = `${Math.min(event.clientY + 16, innerHeight - height - 6)}px`;
  }

  /** @param {Item} item */
  #lengthOf({ kind, id, from, to }) {
    if (kind === 'block') {
      const time = this.session.trace.blocks.time(id);
      return time === undefined ? 'not timed' : formatTime(time);
    }
    return to > from && kind !== 'value' ? formatTime(to - from) : '';
  }
}
