// What the model does in the crash test. Each step has a word of its own, which it leaves wherever it has an effect.
import { call, escalate, exec, patch, say, think, used } from '../world';
import type { Chance } from './chance';

const patched = Array.from({ length: 12 }, (_, index) => `f${index}`);

/** Several pages long, with a first line of changing length, so that a write can be torn. */
export const filesAt = (word: string): Record<string, string> => ({
  ...Object.fromEntries(patched.map((name) => [name, `${word}\r\n${`${name} stays as it is\r\n`.repeat(500)}`])),
  [`moved-${word}`]: `${word}\n`,
  [`added-${word}`]: 'new\n',
});

export const patchFrom = (old: string, word: string) =>
  patch(
    ...patched.flatMap((name) => [`*** Update File: ${name}`, `-${old}`, `+${word}`]),
    ...[`*** Update File: moved-${old}`, `*** Move to: moved-${word}`, `-${old}`, `+${word}`],
    ...[`*** Delete File: added-${old}`, `*** Add File: added-${word}`, '+new'],
  );

/** Each piece is the time at which it was sent. */
const stream = (pieces: number) => (to) => {
  const sent: string[] = [];
  function* times() {
    while (sent.length < pieces) yield sent[sent.push(`${Date.now()} `) - 1];
  }
  return say('', { pieces: times(), gapMs: 100 })(to).then((item) => {
    item.content[0].text = sent.join('');
    return item;
  });
};

/** The replies of one turn. `log` gets a line from all that runs. */
export function scriptTurn(chance: Chance, turnWord: string, log: string, wordInFiles: () => string) {
  const steps = [
    (word) => [think('Hm'), (to) => patchFrom(wordInFiles(), word)(to)],
    (word) => [(to) => patchFrom(wordInFiles(), word)(to), exec(`echo ${word} >> ${log}; echo ${word} >> notes`)],
    (word) => exec(`sleep 600 & echo ${word} >> ${log}; echo ${word} >> notes; echo going; sleep 0.2`),
    (word) => escalate(`sleep 600 & echo ${word} >> ${log}; echo going; sleep 0.1`, word),
    (word) => call('mcp__notes__note', { line: word }),
    (word) => [stream(3), exec(`echo ${word} >> ${log}`), used(900_000)],
  ];
  const replies = Array.from({ length: 1 + chance.below(3) }, (_, step) => chance.pick(steps)(`${turnWord}s${step}e`));
  return [...replies, stream(chance.oneIn(4) ? 25 : 2)];
}
