// What the model is made to do, and the checks that it was done.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { exec, frame, patch, say } from '../lib/scripted-model.mjs';

export const paragraph = 'The quick brown fox jumps over the lazy dog. '.repeat(20);

export const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** The call waits for the command's end. */
export const command = (line) => exec(line, { yield_time_ms: 30_000 });
export const sum = command('echo $((6*7))');
export const addFile = (name) => patch(`*** Add File: ${name}`, `+${name}`);

const succeeded = (items, type) => items.filter((item) => item.type === type && item.status === 'completed');

export const checkDone = (items, type, count) => assert.equal(succeeded(items, type).length, count, `${type} items`);

export function checkSums(items, count) {
  const right = succeeded(items, 'commandExecution').filter((item) => item.aggregatedOutput?.includes('42'));
  assert.equal(right.length, count, 'commands with the right output');
}

/** A message whose deltas `write` sends. It returns their text. */
const message = (write) => async (stream) => {
  const item = await say('', { pieces: [] })(stream);
  const delta = (delta) => frame('response.output_text.delta', { item_id: item.id, content_index: 0, delta });
  item.content[0].text = await write(delta, stream.response);
  return item;
};

export const word = 'word ';
const wordsInWrite = 500;

/** Many tokens to a write, or the model would be what is timed. */
export const burst = (count) =>
  message((delta, response) => {
    for (let left = count; left > 0; left -= wordsInWrite)
      response.write(delta(word).repeat(Math.min(left, wordsInWrite)));
    return word.repeat(count);
  });

/** Checks that each client hears all of the burst that `work` brings about. */
export async function hearBurst(clients, count, work) {
  const heard = clients.map(() => 0);
  for (const [index, client] of clients.entries())
    client.onDelta = (delta) => {
      heard[index] += delta.length;
    };
  await work();
  for (const length of heard) assert.equal(length, count * word.length, 'characters streamed');
}

/** Each token is the time at which it was sent. */
export const stamps = (count, gapMs) =>
  message(async (delta, response) => {
    let text = '';
    for (let sent = 0; sent < count; sent++) {
      await sleep(gapMs);
      const stamp = `${performance.now().toFixed(3)} `;
      response.write(delta(stamp));
      text += stamp;
    }
    return text;
  });

export const delaysOf = (delta) => delta.match(/\S+/g).map((stamp) => performance.now() - Number(stamp));

/** Returns a writer of text that is the same on each run. As in a language, a few words make up most of it. */
export function makeProse() {
  let seed = 1;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const letter = () => 'etaoinshrdlcumwfgypb'[Math.floor(random() * 20)];
  const vocabulary = [
    'the',
    'test',
    'file',
    ...many(30_000, () => many(3 + Math.floor(random() * 7), letter).join('')),
  ];
  return (count) => many(count, () => vocabulary[Math.floor(vocabulary.length ** random()) - 1]).join(' ');
}
