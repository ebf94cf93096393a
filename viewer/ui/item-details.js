// The details of one thing: a slice, a state, a counter's value, a sample or a block.
import { appendSome, button, element } from '../base/dom.js';
import { formatExact, formatShare, formatTime } from '../base/format.js';
import { WAITS } from '../draw/chain.js';
import { stateTotals } from '../trace/totals.js';
import { factList, section, stackedBar } from './widgets.js';
/** @import { Child } from '../base/dom.js' */
/** @import { Item, ItemKind } from '../draw/rows.js' */
/** @import { Session } from './session.js' */
/** @import { Fact } from './widgets.js' */

const FIRST_FLOWS = 6;
const FIRST_FRAMES = 200;

/**
 * @param {Session} session
 * @param {Item | undefined} item
 * @param {string} text
 */
function linkTo(session, item, text) {
  return item ? button('link', () => session.goTo(item), text) : text;
}

/**
 * @param {Session} session
 * @param {Item} item
 * @returns {Fact[]}
 */
function startFacts({ trace }, { from }) {
  return [['Start', formatExact(from)], ['Timestamp', trace.timestamp(from)]];
}

/**
 * @param {Item} item
 * @param {number} isUnfinished
 * @returns {Fact}
 */
function durationFact({ from, to }, isUnfinished) {
  const time = formatExact(to - from);
  if (isUnfinished) return ['Duration', `did not finish; ${time} until the trace ends`];
  return ['Duration', to > from ? time : 'instant'];
}

/**
 * @param {Session} session
 * @param {number} utid
 * @returns {Fact[]}
 */
function threadFacts({ trace }, utid) {
  return [['Thread', trace.threadTitle(utid)], ['Process', trace.processTitle(utid)]];
}

/**
 * Who made the thread runnable, as a link to what that thread was doing then.
 * @param {Session} session
 * @param {number | undefined} state
 * @returns {Child}
 */
function wakerOf(session, state) {
  const { tree, trace } = session;
  const { states } = trace;
  const wakeup = state === undefined || state < 0 ? undefined : states.wakeupOf(state);
  if (wakeup === undefined) return undefined;
  const utid = states.waker[wakeup];
  // An interrupt borrows the name of whichever thread it stopped, often the idle one.
  if (states.kindOf(wakeup).isWokenByInterrupt || !utid) return 'an interrupt';
  const running = tree.item('state', states.at(utid, states.ts[wakeup] - 1) ?? -1);
  return linkTo(session, running, trace.threadTitle(utid));
}

/**
 * The threads that one woke, as links to where each became runnable.
 * @param {Session} session
 * @param {Item} item
 * @param {number} utid
 */
function wokenSection(session, item, utid) {
  const { tree, trace } = session;
  const woken = trace.states.wokenBy(utid, item);
  return woken.length > 0 && section('Woke', appendSome(element('div.list'), woken, FIRST_FLOWS,
    (id) => element('div', {},
      linkTo(session, tree.item('state', id), trace.threadTitle(trace.states.utid[id])),
      element('span.quiet', {}, ` after ${formatTime(trace.states.ts[id] - item.from)}`))));
}

/**
 * @param {Session} session
 * @param {number | undefined} id
 */
function frameSection(session, id) {
  if (id === undefined) return undefined;
  const { tree, trace: { frames } } = session;
  /** @param {number} slice */
  const part = (slice) => {
    const item = tree.item('slice', slice);
    return item && linkTo(session, item, `${formatTime(item.to - item.from)} on ${item.row.title}`);
  };
  return section('Frame', factList([
    ['Frame', linkTo(session, tree.frameItem(id), String(frames.token[id]))],
    ['Due to begin', formatExact(frames.ts[id])],
    ['Budget', `${formatTime(frames.deadline[id] - frames.ts[id])}${
      frames.isEstimate[id] ? ', estimated' : ''}`],
    ['Took', formatTime(frames.end[id] - frames.ts[id])],
    ['Overrun', frames.overrun(id) ? formatTime(frames.overrun(id)) : 'none'],
    ['Recorded in', part(frames.ui[id])],
    ['Drawn in', part(frames.render[id])],
  ]));
}

/**
 * @param {Session} session
 * @param {Item} item
 * @param {number} utid
 */
function threadStateSection(session, item, utid) {
  const { trace } = session;
  const { totals, longestSleep } = stateTotals(trace, item, utid);
  if (!totals.length) return undefined;
  const shares = totals
    .map(({ kind, time }) => ({ name: kind.name, time, color: `var(--${kind.part})` }));
  const unknown = totals.reduce((rest, { time }) => rest - time, item.to - item.from);
  if (unknown > 0) shares.push({ name: 'Not recorded', time: unknown, color: 'var(--unknown)' });
  const { ts, end } = trace.states;
  const sleep = longestSleep >= 0 && linkTo(session, session.tree.item('state', longestSleep),
    formatTime(end[longestSleep] - ts[longestSleep]));
  const waker = wakerOf(session, sleep ? longestSleep : trace.states.at(utid, item.from));
  return section('Thread state', stackedBar(shares),
    factList([['Longest sleep', sleep], ['Woken by', waker]]));
}

/**
 * @param {Session} session
 * @param {number} id
 */
function flowSection(session, id) {
  const { slices } = session.trace;
  const flows = slices.flowsOf(id);
  const list = appendSome(element('div.list'), flows, FIRST_FLOWS, (flow) => {
    const isOut = slices.flowOut[flow] === id;
    const other = session.tree.item('slice', (isOut ? slices.flowIn : slices.flowOut)[flow]);
    return element('div', {},
      linkTo(session, other, `${isOut ? 'To' : 'From'} ${other?.name} on ${other?.row.title}`));
  });
  return flows.length > 0 && section('Flows', list);
}

/**
 * @param {Session} session
 * @param {Item} item
 * @returns {Child[]}
 */
function sliceDetails(session, item) {
  const { trace } = session;
  const { slices } = trace;
  const { id } = item;
  const utid = trace.utidOf(id);
  const args = trace.args.of(id);
  const place = args.has('source.file_name') ? [args.get('source.file_name'),
    args.get('source.line_number')].filter(Boolean).join(':') : trace.placeOf(id);
  /** @type {Fact[]} */
  const owner = utid >= 0 ? threadFacts(session, utid) : [['Track', item.row.title]];
  return [
    section('Slice', factList([
      ['Source', place && element('code', {}, place)],
      durationFact(item, slices.isUnfinished[id]),
      ['Self time', item.to > item.from && formatExact(slices.selfTime(id))],
      ...startFacts(session, item),
      ...owner,
      ['Name', slices.jank.has(id) && slices.nameOf(id)],
      ['Category', trace.columns.text(slices.category[id])],
      ['Slice id', String(id)],
    ])),
    utid >= 0 && threadStateSection(session, item, utid),
    frameSection(session, trace.frames.ofSlice(id)),
    flowSection(session, id),
    utid >= 0 && wokenSection(session, item, utid),
    args.size > 0 && element('section.wide', {}, element('h3', {}, 'Arguments'),
      factList([...args].map(([key, value]) => [key, value || '""']))),
  ];
}

/**
 * @param {Session} session
 * @param {Item} item
 * @returns {Child[]}
 */
function stateDetails(session, item) {
  const { tree, trace } = session;
  const { states } = trace;
  const { id } = item;
  const { cpu, blockedIn, name } = states.kindOf(id);
  const utid = states.utid[id];
  const next = tree.item('state', states.threadLane(utid).neighbour(id, 1) ?? -1);
  const inside = tree.item('slice', tree.threadRows.get(utid)?.deepestAt(item.from) ?? -1);
  return [
    section('Thread state', factList([
      ['State', linkTo(session, item.kind === 'run' ? tree.item('state', id) : undefined, name)],
      durationFact(item, states.isUnfinished[id]),
      ...startFacts(session, item),
      ...threadFacts(session, utid),
    ])),
    section('Scheduling', factList([
      ['Woken by', wakerOf(session, id)],
      ['Blocked in', blockedIn],
      ['Began in', inside && linkTo(session, inside, inside.name)],
      ['CPU', cpu >= 0 && linkTo(session, tree.item('run', id), String(cpu))],
      ['Priority', cpu >= 0 && String(states.priority[id])],
      ['Then', next && linkTo(session, next, next.name)],
    ])),
    cpu >= 0 && wokenSection(session, item, utid),
  ];
}

/**
 * @param {Session} session
 * @param {Item} item
 * @returns {Child[]}
 */
function valueDetails(session, item) {
  const { counters } = session.trace;
  const { values, firstId } = counters.series(counters.trackOf(item.id));
  const position = item.id - firstId;
  const change = values[position] - values[position - 1];
  return [section('Counter', factList([
    ['Value', String(values[position])],
    ['Change', position > 0 && `${change > 0 ? '+' : ''}${Number(change.toPrecision(15))}`],
    ['Held for', formatExact(item.to - item.from)],
    ...startFacts(session, item),
  ]))];
}

/**
 * @param {Session} session
 * @param {Item} item
 * @returns {Child[]}
 */
function sampleDetails(session, item) {
  const { samples } = session.trace;
  const stack = samples.stack(samples.callsite[item.id]);
  return [
    section('Sample', factList([
      ...startFacts(session, item), ...threadFacts(session, samples.utid[item.id]),
    ])),
    stack.length > 0 && section('Stack, innermost first',
      appendSome(element('div.list'), stack, FIRST_FRAMES, ({ name, place }) => element('div', {},
        element('code', {}, name), element('span.quiet', {}, place && ` ${place}`)))),
  ];
}

/**
 * @param {Session} session
 * @param {Item} item
 * @returns {Child[]}
 */
function blockDetails(session, item) {
  const { blocks } = session.trace;
  const { id } = item;
  const { name, budget, is_on_time: isOnTime } = blocks.generations[blocks.generation[id]];
  const { deviceTime, terminal, delivery } = blocks.outcome(id);
  const time = blocks.time(id);
  /** @param {string[]} labels */
  const withReason = ([what, reason]) => (
    what ? `${what}${reason && reason !== 'none' ? ` (${reason})` : ''}` : 'none recorded');
  const shares = blocks.stages.map((stage) => (
    { name: stage.name, time: stage.time[id], color: `var(--cause-${stage.name})` }));
  return [
    section('Block', factList([
      ['Missed', blocks.causes[blocks.cause[id]].meaning],
      ['Terminal', withReason(terminal)],
      ['Delivery', withReason(delivery)],
      ['Recorder', name],
      ['Start', isOnTime ? formatExact(item.from) : 'unknown: the worker has another clock'],
    ])),
    section('Against the budget',
      time !== undefined && stackedBar(shares, Math.max(time, budget ?? 0)),
      factList([
        ['Took', time === undefined ? 'not observed' : formatExact(time)],
        ['Budget', budget ? formatExact(budget) : 'unknown'],
        ['Used', time !== undefined && budget !== null && formatShare(time / budget)],
        ['On the device', deviceTime < 0 ? 'not observed' : formatExact(deviceTime)],
      ])),
  ];
}

/**
 * @param {Session} session
 * @param {Item} item
 * @returns {Child[]}
 */
function pieceDetails(session, item) {
  const { tree, trace, chain } = session;
  if (!chain) return [];
  const { answer } = chain;
  const culprit = answer.utid[item.id];
  const middle = Math.floor((item.from + item.to) / 2);
  /** @param {number} utid */
  const doing = (utid) => {
    if (utid < 0) return 'an unknown thread';
    const slice = tree.item('slice', tree.threadRows.get(utid)?.deepestAt(middle) ?? -1);
    return element('span', {},
      linkTo(session, tree.item('state', trace.states.at(utid, middle) ?? -1),
        trace.threadTitle(utid)),
      slice && ', in ', slice && linkTo(session, slice, slice.name));
  };
  const hops = answer.hops(answer.way[item.id]);
  return [
    section('Piece of the path', factList([
      ['Kind', answer.kindOf(item.id)], durationFact(item, 0), ...startFacts(session, item),
      ['Process', culprit >= 0 && trace.processTitle(culprit)],
    ])),
    element('section.wide', {}, element('h3', {}, 'The way'),
      appendSome(element('div.list'), hops, FIRST_FRAMES,
        ({ utid, link }) => element('div', {}, doing(utid), `, ${WAITS[link]}`)),
      element('div', {}, doing(culprit))),
  ];
}

/** @type {Record<ItemKind, (session: Session, item: Item) => Child[]>} */
export const ITEM_DETAILS = {
  slice: sliceDetails,
  state: stateDetails,
  run: stateDetails,
  value: valueDetails,
  sample: sampleDetails,
  block: blockDetails,
  frame: (session, { id }) => [frameSection(session, id)],
  piece: pieceDetails,
};
