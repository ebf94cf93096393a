// The panel under the timeline, which tells of the selection.
import { button, byId, element, fill } from '../base/dom.js';
import { formatExact } from '../base/format.js';
import { ITEM_DETAILS } from './item-details.js';
import { onDrag } from './pointer.js';
import { rangeTabs } from './range-details.js';
import { factList, section } from './widgets.js';
/** @import { Finding } from '../base/documents.js' */
/** @import { Range, Session } from './session.js' */

/** @param {Finding | undefined} finding */
function codeSection(finding) {
  return finding?.places.length ? section('Code', factList(finding.places.map((place) => {
    const file = place.file && [place.file, place.line].filter(Boolean).join(':');
    const doubt = file ? !place.exact && ' (one of several such files)' : ' (not in the checkout)';
    return [place.role, element('span', {}, element('code', {}, file ?? place.symbol), doubt)];
  }))) : undefined;
}

export class Details {
  /** The tab that the reader chose last. */
  #tab = '';

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    session.on(['selection'], () => this.#show());
    byId('close-details').addEventListener('click', () => session.select(undefined));
    const panel = byId('details');
    onDrag(byId('grip'), () => ({
      move: ({ y }) => {
        panel.style.height = `${panel.offsetHeight - y}px`;
      },
    }));
  }

  #show() {
    const { session } = this;
    const { selection } = session;
    const body = byId('details-body');
    // Focus must not be lost with the link that had it.
    if (byId('details').contains(document.activeElement)) byId('scroller').focus();
    byId('details').hidden = !selection;
    fill(byId('tabs'), []);
    if (selection?.kind === 'range') {
      this.#showRange(selection);
    } else if (selection) {
      this.#setTitle(selection.name);
      fill(body, [element('div.columns', {}, codeSection(session.finding),
        ...ITEM_DETAILS[selection.kind](session, selection))]);
    }
    body.scrollTop = 0;
  }

  /** @param {string} text */
  #setTitle(text) {
    byId('details-title').textContent = text;
    byId('details-title').title = text;
  }

  /** @param {Range} range */
  #showRange(range) {
    this.#setTitle(`${formatExact(range.to - range.from)} from ${formatExact(range.from)}`);
    const tabs = rangeTabs(this.session, range);
    const buttons = tabs.map(({ title }, position) => button('tab', () => {
      this.#tab = title;
      choose(position);
    }, title));
    /** @param {number} position */
    const choose = (position) => {
      buttons.forEach((tab, i) => tab.setAttribute('aria-pressed', String(i === position)));
      const content = tabs[position]?.render()
        ?? element('p.quiet', {}, 'These rows have no slices or runs here.');
      fill(byId('details-body'), [codeSection(this.session.finding), content]);
    };
    fill(byId('tabs'), buttons);
    choose(Math.max(tabs.findIndex(({ title }) => title === this.#tab), 0));
  }
}
