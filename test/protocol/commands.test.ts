import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { limits } from '../../server/protocol/limits';
import { setUp } from '../support/server';
import { exec, wait } from '../support/world';

test('output streams while the command runs, and the item ends with its exit code', async () => {
  const { server, world, model, play } = await setUp();
  const ended = play(
    exec('echo first; until [ -e go ]; do sleep 0.01; done; printf "\\033[31msecond\\033[0m\\n" >&2; exit 3'),
  );
  expect((await server.until(({ method }) => method === 'item/commandExecution/outputDelta')).params.delta).toBe(
    'first\n',
  );
  world.write('go', '');
  await ended;
  const [item] = server.items('commandExecution');
  expect(item).toMatchObject({ status: 'failed', exitCode: 3, aggregatedOutput: 'first\n\x1b[31msecond\x1b[0m\n' });
  expect(
    server
      .all('item/commandExecution/outputDelta')
      .map(({ delta }) => delta)
      .join(''),
  ).toBe(item.aggregatedOutput);
  expect(model.outputs()).toEqual(['Process exited with code 3\nOutput:\nfirst\nsecond\n']);
});

describe.each(['auto', 'fullAccess'] as const)('in %s', (mode) => {
  test('nothing hangs the turn, and nothing is left running', async () => {
    const { server, world, play } = await setUp({ mode });
    await play([exec('sleep 100 & echo left'), exec('read -r answer || echo no input'), exec('echo paged | $PAGER')]);
    expect(server.items('commandExecution')).toMatchObject([
      { aggregatedOutput: 'left\n', exitCode: 0 },
      { aggregatedOutput: 'no input\n' },
      { aggregatedOutput: 'paged\n' },
    ]);
    await expect.poll(world.processes).toEqual([]);
  });
});

test('of 200 MB of output the head and the tail are kept, in flat memory', async () => {
  const { server, model, play } = await setUp();
  await play(exec('echo THE-START; yes "a line of output" | head -c 200000000; echo THE-END'));
  const headAndTail = /THE-START\n.*\[… \d+ bytes omitted …\].*THE-END\n$/s;
  const [{ aggregatedOutput }] = server.items('commandExecution');
  expect([aggregatedOutput, model.outputs()[0]]).toEqual([
    expect.stringMatching(headAndTail),
    expect.stringMatching(headAndTail),
  ]);
  expect(aggregatedOutput.length).toBeLessThan(limits.keptOutputBytes + 100);
  expect(model.outputs()[0].length).toBeLessThan(limits.modelOutputBytes + 100);
  const peakKb = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${server.child.pid}/status`, 'utf8'))[1]);
  expect(peakKb).toBeLessThan(180_000);
});

test('a character split between reads stays whole, and invalid bytes do no harm', async () => {
  const { server, play } = await setUp();
  await play(exec(String.raw`printf '\xe2\x82'; sleep 0.15; printf '\xac \xff\n'`));
  expect(
    server
      .all('item/commandExecution/outputDelta')
      .map(({ delta }) => delta)
      .join(''),
  ).toBe('€ \ufffd\n');
  expect(server.items('commandExecution')[0].aggregatedOutput).toBe('€ \ufffd\n');
});

test('programs that the login shell puts on the path are found, at the cost of one start of it', async () => {
  const files = {
    '../user/.bash_profile':
      'echo Welcome; echo x >> ~/starts; export PATH="$HOME/nvm bin:$PATH" FROM_PROFILE=yes NPM_TOKEN=dummy',
    '../user/nvm bin/tool': '#!/bin/sh\necho "tool $FROM_PROFILE $NPM_TOKEN"',
  };
  const { world, model, play } = await setUp({ files, env: { SHELL: '/bin/bash' } });
  chmodSync(world.path('../user/nvm bin/tool'), 0o755);
  // It starts while the model thinks.
  const started = vi.waitUntil(() => existsSync(world.path('../user/starts')), 20_000);
  await play([wait(started), exec('tool'), exec('tool')]);
  expect(model.outputs()).toEqual(Array(2).fill('Process exited with code 0\nOutput:\ntool yes \n'));
  expect(world.read('../user/starts')).toBe('x\n');
});

test('a login shell that hangs is given up on', async () => {
  const { model, play } = await setUp({
    files: { '../user/.bash_profile': 'sleep 1000' },
    env: { SHELL: '/bin/bash' },
  });
  await play(exec('echo ran'));
  expect(model.outputs()[0]).toContain('ran');
});
