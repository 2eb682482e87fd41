import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { overWebsocket } from '../lib/app-client.mjs';
import { root } from '../lib/commands.mjs';
import { counted, medianTime, ms, repeat, timed } from './measure.mjs';
import { addFile, burst, command, hearBurst, many, word } from './work.mjs';

export const title = 'Other ways in';

/** Times a turn of commands and a patch, each of which makes a file. `ask` sends a prompt and returns the answer. */
async function timeWork(project, commandCount, ask) {
  const [patched, ...touched] = many(commandCount + 1, () => randomUUID());
  const time = await timed(() =>
    ask(project.prompt(...touched.map((name) => command(`touch ${name}`)), addFile(patched))),
  );
  assert(
    [patched, ...touched].every((name) => existsSync(join(project.cwd, name))),
    'the files',
  );
  return time;
}

const checkText = async (project, ask) => assert.equal(await ask(project.prompt()), 'Done');

async function timeLongAnswer(project, count, ask) {
  const isWhole = async () => (await ask(project.prompt(burst(count)))).trim() === word.repeat(count).trim();
  return timed(async () => assert(await isWhole(), 'the answer'));
}

/** Whole processes, from their start to their exit. */
async function exec({ project, scaled, samples, isReins }) {
  const askOf = (program) => async (prompt) => {
    const child = project.spawn(['exec', '-s', 'workspace-write', prompt], program);
    child.stdin.end();
    const [answer, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]);
    assert.equal(code, 0, 'the exit code');
    return answer.trim();
  };
  const ask = askOf(project.program);
  const askAsInstalled = isReins ? ask : askOf(join(root, 'node_modules/.bin/codex'));
  await checkText(project, ask);
  const [commands, tokens] = [scaled(50), scaled(50_000)];
  return [
    ms('Text turn', await medianTime(samples(5), () => checkText(project, ask))),
    ms(
      'The same, through the command that npm installs',
      await medianTime(samples(5), () => checkText(project, askAsInstalled)),
    ),
    ms('5 commands and a patch', await timeWork(project, 5, ask)),
    ms(`${counted(commands, 'command')} and a patch`, await timeWork(project, commands, ask)),
    ms(`An answer of ${counted(tokens, 'token')}`, await timeLongAnswer(project, tokens, ask)),
  ];
}

/** Each loads its SDK, and returns a way to open a thread with it. */
const sdks = {
  async reins({ cwd, env }) {
    const { connect } = await import('reins/sdk');
    return async () => {
      const reins = await connect({ env });
      const thread = await reins.startThread({ cwd, mode: 'auto' });
      return { ask: async (prompt) => (await thread.run(prompt)).text, close: () => reins.close() };
    };
  },
  async codex({ cwd, env, program }) {
    const { Codex } = await import('@openai/codex-sdk');
    return async () => {
      const codex = new Codex({ codexPathOverride: program, env });
      const thread = codex.startThread({ workingDirectory: cwd, sandboxMode: 'workspace-write' });
      return { ask: async (prompt) => (await thread.run(prompt)).finalResponse, close() {} };
    };
  },
};

async function sdk({ project, scaled, samples, isReins }) {
  const open = await sdks[isReins ? 'reins' : 'codex'](project);
  const threads = [];
  async function firstAnswer() {
    threads.unshift(await open());
    await checkText(project, threads[0].ask);
  }
  try {
    await firstAnswer();
    const first = await medianTime(samples(5), firstAnswer);
    const [{ ask }] = threads;
    const [commands, tokens] = [scaled(50), scaled(50_000)];
    return [
      ms('A new client, a thread and its first answer', first),
      ms('A later text turn', await medianTime(samples(9), () => checkText(project, ask))),
      ms(`${counted(commands, 'command')} and a patch`, await timeWork(project, commands, ask)),
      ms(`An answer of ${counted(tokens, 'token')}`, await timeLongAnswer(project, tokens, ask)),
    ];
  } finally {
    await Promise.all(threads.map(({ close }) => close()));
  }
}

/** Returns a way to connect to the server. */
async function listen(project) {
  const [token, tokenFile] = [randomUUID(), join(project.top, 'token')];
  writeFileSync(tokenFile, token, { mode: 0o600 });
  const guard = ['--ws-auth', 'capability-token', '--ws-token-file', tokenFile];
  const child = project.spawn(['app-server', '--listen', 'ws://127.0.0.1:0', ...guard]);
  const url = await new Promise((resolve, reject) => {
    child.stderr.on('data', () => {
      const address = /(ws:\/\/127\.0\.0\.1:\d+)\D/.exec(project.log);
      if (address) resolve(address[1]);
    });
    child.on('close', () => reject(new Error('The server ended before it listened.')));
  });
  return async () => project.drive(await overWebsocket(url, token));
}

async function websocket({ project, scaled, samples }) {
  const connect = await listen(project);
  const client = await connect();
  const threadId = await client.startThread();
  const [tokens, sharedTokens, clientCount] = [scaled(50_000), scaled(5000), Math.max(2, samples(20))];
  const figures = [
    ms('Connect and initialize', await medianTime(samples(5), connect)),
    ms('Text turn', await medianTime(samples(20), () => client.play(threadId))),
  ];
  const alone = await timed(() => hearBurst([client], tokens, () => client.play(threadId, burst(tokens))));
  const others = await repeat(clientCount - 1, connect);
  const joining = await medianTime(others.length, async (n) =>
    assert.equal(
      (await others[n].request('thread/resume', { threadId })).thread.turns.length,
      samples(20) + 1,
      'turns',
    ),
  );
  const together = () =>
    Promise.all([...others.map((other) => other.turnEnd(threadId)), client.play(threadId, burst(sharedTokens))]);
  const shared = await timed(() => hearBurst([client, ...others], sharedTokens, together));
  return [
    ...figures,
    ms(`Burst of ${counted(tokens, 'token')}`, alone),
    ms('Another client joins that thread', joining),
    ms(`Burst of ${counted(sharedTokens, 'token')} to ${clientCount} clients`, shared),
  ];
}

export const scenarios = { exec: { run: exec }, sdk: { run: sdk }, websocket: { run: websocket } };
