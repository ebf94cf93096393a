// An answer in the words of `lagmap why`. Each cause leads to its longest piece.
import { button, element } from '../base/dom.js';
import { swatch } from './widgets.js';
/** @import { Answer, Line } from '../trace/answer.js' */
/** @import { Session } from './session.js' */

/**
 * @param {Session} session
 * @param {Answer} answer
 * @param {Line} line
 */
function causeRow(session, answer, { time, share, words, below, piece }) {
  const kind = piece === undefined ? '' : answer.kindOf(piece);
  const made = button('cause', () => {
    if (piece === undefined) session.ask(answer.question, false);
    else session.goTo(session.tree.item('piece', piece));
  }, swatch(kind && `var(--why-${kind})`), element('b.number', {}, time),
  element('span.number.quiet', {}, share), element(piece === undefined ? 'span.link' : 'span.words',
    {}, words), ...below.map((text) => element('span.below', {}, text)));
  made.dataset.kind = kind;
  return made;
}

/** @param {Session} session */
export function causeList(session) {
  const answer = session.chain?.answer;
  if (!answer) return element('p', {}, `There is no answer: ${session.failure}.`);
  const standsIn = session.trace.manifest.why.stands_in && answer.episode?.id === 0;
  const standIn = answer.episode?.name ? 'longest section' : 'whole time';
  return element('div.causes', {},
    ...answer.lines.map((line) => causeRow(session, answer, line)),
    answer.usual.length > 0 && element('p.quiet', {}, `Usually ${answer.usual.join('; ')}`),
    standsIn && element('p.quiet', {}, 'No launch, freeze, late frame, slow section or late cycle '
      + `was found. This is the thread's ${standIn}.`),
    ...answer.notes.map((note) => element(note.startsWith('Missing') ? 'p.missing' : 'p.quiet', {},
      note)));
}
