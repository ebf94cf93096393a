// The panel under the timeline. Its tabs tell of the selection, of the answer and of the list.
import { button, byId, element, fill } from '../base/dom.js';
import { formatCount, formatExact } from '../base/format.js';
import { causeList } from './causes.js';
import { flames, stretchOn } from './flames.js';
import { ITEM_DETAILS } from './item-details.js';
import { onDrag } from './pointer.js';
import { rangeTabs } from './range-details.js';
import { factList, section } from './widgets.js';
/** @import { Child } from '../base/dom.js' */
/** @import { Session } from './session.js' */

/** @typedef {{title: string, heading: string, render: () => Child}} Tab */

/** @param {Session} session */
function codeSection({ list, selection }) {
  const { finding, current } = list ?? {};
  const isOccurrence = current && selection && selection.from <= current.from
    && selection.to >= current.to;
  if (!isOccurrence || !finding?.places.length) return undefined;
  return section('Code', factList(finding.places.map((place) => {
    const file = place.file && [place.file, place.line].filter(Boolean).join(':');
    const doubt = file ? !place.exact && ' (one of several such files)' : ' (not in the checkout)';
    return [place.role, element('span', {}, element('code', {}, file ?? place.symbol), doubt)];
  })));
}

/**
 * @param {Session} session
 * @returns {Tab[]}
 */
function selectionTabs(session) {
  const { selection, trace } = session;
  if (!selection) return [];
  if (selection.kind === 'range') {
    const { from, to } = selection;
    const heading = `${formatExact(to - from)} from ${formatExact(from)}`;
    return rangeTabs(session, selection).map(({ title, render }) => (
      { title, heading, render: () => element('div', {}, codeSection(session), render()) }));
  }
  const { kind, id, name: heading, from, to } = selection;
  const tabs = [{
    title: 'Details',
    heading,
    render: () => element('div.columns', {}, codeSection(session),
      ...ITEM_DETAILS[kind](session, selection)),
  }];
  if (kind === 'slice' && to > from && trace.utidOf(id) >= 0) {
    tabs.push({
      title: 'Flame graph',
      heading,
      render: () => flames(session, [stretchOn(session, trace.utidOf(id), selection)]),
    });
  }
  return tabs;
}

/**
 * @param {Session} session
 * @returns {Tab[]}
 */
function otherTabs(session) {
  const { chain, failure, list } = session;
  const heading = chain?.answer.heading ?? 'Why?';
  /** @type {Tab[]} */
  const tabs = [];
  if (chain || failure) tabs.push({ title: 'Causes', heading, render: () => causeList(session) });
  if (chain) {
    const { utid, ts, end } = chain.answer;
    tabs.push({
      title: 'Flame graph',
      heading: `The critical path: ${heading}`,
      render: () => flames(session, Array.from(utid,
        (culprit, id) => stretchOn(session, culprit, { from: ts[id], to: end[id] }))),
    });
  }
  if (list && list.entries.length > 1) {
    tabs.push({ title: 'List', heading: list.title, render: () => list.table() });
  }
  return tabs;
}

export class Details {
  /** @type {Tab[]} */
  #tabs = [];

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    session.on(['selection'], () => {
      const own = selectionTabs(session);
      this.#tabs = [...own,
        ...otherTabs(session).filter(({ title }) => !own.some((tab) => tab.title === title))];
      this.#show();
    });
    session.on(['panel'], () => this.#show());
    byId('close-details').addEventListener('click', () => session.dismiss(true));
    byId('why').addEventListener('click', () => {
      const question = session.selection && session.questionOf(session.selection);
      session.tab = '';
      if (question) session.explain(question);
    });
    byId('previous').addEventListener('click', () => session.list?.step(-1));
    byId('next').addEventListener('click', () => session.list?.step(1));
    // A new order moves the current entry.
    byId('details-body').addEventListener('click', () => this.#showPlace());
    const panel = byId('details');
    onDrag(byId('grip'), () => ({
      move: ({ y }) => {
        panel.style.height = `${panel.offsetHeight - y}px`;
      },
    }));
  }

  #showPlace() {
    const { list } = this.session;
    byId('stepper').hidden = !list || list.entries.length < 2;
    const place = list?.current ? formatCount(list.entries.indexOf(list.current) + 1) : '–';
    byId('place').textContent = `${place} of ${formatCount(list?.entries.length ?? 0)}`;
  }

  #show() {
    const { session } = this;
    const { selection } = session;
    const [panel, body] = [byId('details'), byId('details-body')];
    // Focus must not be lost with the link that had it.
    if (body.contains(document.activeElement) || byId('tabs').contains(document.activeElement)) {
      byId('scroller').focus();
    }
    const tab = this.#tabs.find(({ title }) => title === session.tab) ?? this.#tabs.at(0);
    panel.hidden = !tab;
    panel.classList.toggle('tall', tab?.title === 'Flame graph');
    byId('why').hidden = !selection || tab?.title === 'Causes' || !session.questionOf(selection);
    byId('details-title').textContent = byId('details-title').title = tab?.heading ?? '';
    fill(byId('tabs'), this.#tabs.length < 2 ? [] : this.#tabs.map(({ title }) => {
      const made = button('tab', () => {
        session.tab = title;
        session.tell('panel');
      }, title);
      made.setAttribute('aria-pressed', String(title === tab?.title));
      return made;
    }));
    fill(body, [tab?.render()]);
    this.#showPlace();
    body.scrollTop = 0;
    body.querySelector('[aria-current=true]')?.scrollIntoView({ block: 'nearest' });
  }
}
