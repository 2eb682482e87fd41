// Prints how long a key takes to show in the terminal interface, tmux's own time included. No key may be lost.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { reins } from '../support/server';
import { startTerminal, type Terminal } from '../support/terminal';
import { exec, makeWorld, patch, say, type World } from '../support/world';

const start = (world: World, ...args: string[]) =>
  startTerminal([process.execPath, reins, ...args], { ...world, columns: 100, rows: 40 });

/** Types for as long as `until` is not on the screen, and at least 40 keys. */
async function timeKeys(what: string, terminal: Terminal, until = '') {
  const [times, began] = [[] as number[], performance.now()];
  for (let [screen, draft] = ['', '']; times.length < 40 || !screen.includes(until); await sleep(30)) {
    const isFull = draft.length === 60;
    draft = isFull ? '' : `${draft}x`;
    const pressed = performance.now();
    await terminal.press(isFull ? 'C-u' : 'x');
    const look = async () => {
      screen = await terminal.screen();
      return screen;
    };
    await expect.poll(look, { interval: 1 }).toContain(`─\n› ${isFull ? '' : `${draft}\n`}`);
    times.push(performance.now() - pressed);
  }
  await terminal.press('C-u');
  times.sort((a, b) => a - b);
  const [median, most] = [times[times.length >> 1], times.at(-1)].map(Math.round);
  console.log(`${what}: median ${median} ms, at most ${most} ms, over ${Math.round(performance.now() - began)} ms`);
}

const streamed = (text: string, size: number) =>
  say(`${text}\n\nThe end`, { pieces: `${text}\n\nThe end`.match(new RegExp(`.{1,${size}}`, 'gs')), gapMs: 1 });
const times = (count: number, make: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => make(index));

test('a long thread', async () => {
  const world = await makeWorld({ config: 'model_context_window = 100000000' });
  const answer = 'Some words of an answer.\n\n'.repeat(300);
  const terminal = await start(world);
  await terminal.shows('Ask anything');
  await timeKeys('Empty thread', terminal);
  world.model.reply([...times(10_000, (index) => `Item ${index}`).map((text) => say(text)), streamed(answer, 4)]);
  await terminal.enter('Go');
  await expect.poll(terminal.history, { timeout: 200_000, interval: 500 }).toContain('Item 9999');
  await timeKeys('Streaming after 10,000 items', terminal, 'The end');
  await terminal.shows('Ask anything');
  await terminal.press('C-d');
  await terminal.exitCode();
  const began = performance.now();
  const resumed = await start(world, 'resume', '--last');
  await resumed.shows('The end');
  console.log(`Resuming 10,000 items: ${Math.round(performance.now() - began)} ms`);
  await timeKeys('Idle with 10,000 items', resumed);
});

test.each(
  Object.entries({
    prose: times(
      2500,
      (index) => `Paragraph ${index} has **bold** words, \`code\` and quite a few more words to wrap.`,
    ).join('\n\n'),
    code: `\`\`\`js\n${times(5000, (index) => `const value${index} = compute(${index}, "text");`).join('\n')}\n\`\`\``,
    line: 'many words '.repeat(18_000),
    table: `| a | b |\n|---|---|\n${times(6000, (index) => `| row ${index} | some more words here |`).join('\n')}`,
  }),
)('an answer of 50,000 tokens: %s', async (shape, text) => {
  const world = await makeWorld();
  world.model.reply(streamed(text, 40));
  const terminal = await start(world, 'Go');
  await terminal.shows('Type to steer');
  await timeKeys(`Streaming 200,000 characters of ${shape}`, terminal, 'The end');
});

test('a huge diff, and a flood of output', async () => {
  const world = await makeWorld({ config: 'model_context_window = 100000000' });
  const lines = [
    ...times(100_000, (index) => `+line ${index} of a large file`),
    `+${'漢字 é'.repeat(100_000)}`,
    '+Last line',
  ];
  world.model.reply(patch('*** Add File: large.txt', ...lines), exec('yes | head -c 100000000'), say('The end'));
  const terminal = await start(world, 'Go');
  await terminal.shows('Type to steer');
  await timeKeys('A patch of 100,000 lines, and 100 MB of output', terminal, 'file changed');
  await terminal.enter('/diff');
  await terminal.shows(/\d{3} \+ line/);
  await timeKeys('Printing that diff', terminal, 'Last line');
});
