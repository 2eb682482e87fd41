import assert from 'node:assert/strict';
import { say } from '../lib/scripted-model.mjs';
import { counted, kB, MB, median, medianTime, memory, ms, repeat, timed } from './measure.mjs';
import { addFile, burst, checkDone, checkSums, command, delaysOf, hearBurst, many, stamps, sum } from './work.mjs';

export const title = 'Turns';

async function start({ project, samples }) {
  async function firstTurn() {
    const figures = {};
    const spawned = performance.now();
    const server = await project.launch();
    figures.ready = performance.now() - spawned;
    server.onDelta = () => {
      figures.token ??= performance.now() - spawned;
    };
    await server.play(await server.startThread(), (stream) => {
      figures.request = stream.request;
      return say('Hi')(stream);
    });
    figures.memory = memory(server.pid);
    await project.stop();
    return figures;
  }
  // The first makes the home, and warms the disk's cache.
  const [, ...runs] = await repeat(1 + samples(5), firstTurn);
  const middle = (name) => median(runs.map((run) => run[name]));
  return [
    ms('Spawn to initialized', middle('ready'), 0.5),
    ms('Spawn to first token', middle('token'), 0.8),
    MB('Memory after one turn', middle('memory'), 2),
    kB('First model request', Buffer.byteLength(JSON.stringify(runs[0].request)) / 1000, 3),
  ];
}

async function chat({ project, samples }) {
  const server = await project.launch();
  const thread = await server.startThread();
  const turn = await medianTime(samples(20), () => server.play(thread));
  const first = await medianTime(samples(10), async () => server.play(await server.startThread()));
  assert.equal(server.items.filter(({ text }) => text === 'Done').length, samples(20) + samples(10), 'answers');
  return [ms('Text turn', turn, 6), ms('New thread and its first turn', first, 6)];
}

async function tools({ project, scaled }) {
  const count = scaled(30);
  const server = await project.launch();
  const thread = await server.startThread();
  await server.play(thread, command('true'));
  const commands = await timed(() => server.play(thread, ...many(count, () => sum)));
  checkSums(server.items, count);
  const patches = await timed(async () =>
    server.play(await server.startThread(), ...many(count, (n) => addFile(`f${n}.txt`))),
  );
  checkDone(server.items, 'fileChange', count);
  return [
    ms(`Sandboxed command step, in a turn of ${count}`, commands / count, 4),
    ms(`Patch step, in a turn of ${count}`, patches / count, 8),
  ];
}

async function stream({ project, scaled, samples }) {
  const server = await project.launch();
  const thread = await server.startThread();
  const delays = [];
  server.onDelta = (delta) => delays.push(...delaysOf(delta));
  await server.play(thread, stamps(samples(100), 10));
  assert.equal(delays.length, samples(100), 'tokens');
  const count = scaled(50_000);
  const time = await timed(() => hearBurst([server], count, () => server.play(thread, burst(count))));
  return [ms('Token relay delay', median(delays), 0.8), ms(`Burst of ${counted(count, 'token')}`, time, 4)];
}

async function output({ project, scaled }) {
  const megabytes = scaled(50);
  const server = await project.launch();
  const print = command(`yes 'a line of build output' | head -c ${megabytes}000000; echo THE-END`);
  const time = await timed(async () => server.play(await server.startThread(), print));
  assert(
    server.items.some((item) => item.aggregatedOutput?.includes('THE-END')),
    'the end of the output',
  );
  return [
    ms(`Command printing ${megabytes} MB`, time, 1.3),
    MB('Peak memory for it', memory(server.pid, 'VmHWM'), 1.3),
  ];
}

export const scenarios = {
  start: { run: start },
  chat: { run: chat },
  tools: { run: tools },
  stream: { run: stream },
  output: { run: output },
};
