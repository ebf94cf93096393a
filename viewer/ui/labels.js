// The rows' labels. They are elements, so that a keyboard and a screen reader can reach them, and
// only those on the screen exist.
import { button, byId, element, nameOf } from '../base/dom.js';
import { Group } from '../draw/rows.js';
import { ThreadRow } from '../draw/slice-rows.js';
import { selectedRow } from './session.js';
/** @import { Row } from '../draw/rows.js' */
/** @import { Layout } from './layout.js' */
/** @import { Session } from './session.js' */

const TITLE_HEIGHT = 20;

/**
 * @param {Session} session
 * @param {Row} row
 */
function makeLabel(session, row) {
  const words = [nameOf(row.title), element('span.remark', {}, row.remark)];
  const title = row.canFold
    ? button('title', () => session.fold(row), ...words)
    : element('div.title', {}, ...words);
  const label = element('div.label', { title: `${row.title} ${row.remark}`.trim() }, title);
  if (row.scale) label.append(element('div.scale', { title: row.scale }, row.scale));
  if (row instanceof ThreadRow) {
    const { process } = session.trace.threads[row.utid];
    label.append(element('div.owner', {}, process?.name));
  }
  if (row instanceof Group) {
    label.classList.add('group');
  } else if (row === session.tree.pathRow) {
    label.classList.add('path');
    const close = button('pin', () => session.ask(undefined));
    close.setAttribute('aria-label', 'Put the threads back');
    label.append(close);
  } else {
    const pin = button('pin', () => session.pin(row));
    pin.title = 'Keep at the top';
    pin.setAttribute('aria-label', `Pin ${row.title}`);
    label.append(pin);
  }
  return label;
}

export class Labels {
  /** @type {Map<Row, HTMLElement>} */
  #shown = new Map();

  /**
   * @param {Session} session
   * @param {Layout} layout
   */
  update(session, layout) {
    const placed = [...layout.pinned, ...layout.scrolling()];
    const wanted = new Set(placed.map(({ row }) => row));
    for (const [row, label] of this.#shown) {
      if (wanted.has(row)) continue;
      label.remove();
      this.#shown.delete(row);
    }

    const gathered = session.chain?.rows ?? [];
    const first = placed.at(layout.pinned.length)?.row;
    const group = first && !gathered.includes(first) ? first.parent : undefined;
    byId('group').textContent = group?.parent ? `${group.title} ${group.remark}` : '';

    const selected = session.selection && selectedRow(session.selection);
    const list = byId('labels');
    let next = list.firstElementChild;
    placed.forEach(({ row, y, height }, position) => {
      const label = this.#shown.get(row) ?? makeLabel(session, row);
      this.#shown.set(row, label);
      // Moving an element would take the focus from it.
      if (label === next) next = label.nextElementSibling;
      else list.insertBefore(label, next);

      const isPinned = position < layout.pinned.length;
      const hidden = isPinned ? 0 : Math.min(layout.pinnedHeight - y, height - TITLE_HEIGHT);
      label.style.top = `${y + Math.max(hidden, 0)}px`;
      label.style.height = `${height - Math.max(hidden, 0)}px`;
      label.classList.toggle('pinned', isPinned);
      const isOpen = gathered.includes(row) ? session.chain?.unfolded.has(row) : row.isOpen;
      label.classList.toggle('gathered', gathered.includes(row));
      label.classList.toggle('open', isOpen);
      label.classList.toggle('selected', row === selected);
      label.querySelector('button.title')?.setAttribute('aria-expanded', String(isOpen));
      label.querySelector('.pin')?.setAttribute('aria-pressed', String(session.pinned.has(row)));
    });
  }
}
