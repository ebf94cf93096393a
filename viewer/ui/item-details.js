// The details of one thing: a slice, a state, a counter's value, a sample or a block.
import { appendSome, button, element } from '../base/dom.js';
import { formatExact, formatShare, formatTime } from '../base/format.js';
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
  const args = trace.argsOf(id);
  const source = [args.get('source.file_name'), args.get('source.line_number')];
  /** @type {Fact[]} */
  const owner = utid >= 0 ? threadFacts(session, utid) : [['Track', item.row.title]];
  return [
    section('Slice', factList([
      ['Source', source[0] && element('code', {}, source.filter(Boolean).join(':'))],
      durationFact(item, slices.isUnfinished[id]),
      ['Self time', item.to > item.from && formatExact(slices.selfTime(id))],
      ...startFacts(session, item),
      ...owner,
      ['Name', slices.jank.has(id) && slices.nameOf(id)],
      ['Category', trace.columns.text(slices.category[id])],
      ['Slice id', String(id)],
    ])),
    utid >= 0 && threadStateSection(session, item, utid),
    flowSection(session, id),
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
      appendSome(element('div.list'), stack, FIRST_FRAMES, (name) => element('code', {}, name))),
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

/** @type {Record<ItemKind, (session: Session, item: Item) => Child[]>} */
export const ITEM_DETAILS = {
  slice: sliceDetails,
  state: stateDetails,
  run: stateDetails,
  value: valueDetails,
  sample: sampleDetails,
  block: blockDetails,
};
