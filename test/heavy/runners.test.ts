import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { findProgram } from '../../scripts/lib/commands.mjs';
import { modes } from '../../server/client/modes';
import { expectText } from '../support/browser';
import { type Cluster, startCluster } from '../support/cluster';
import { deployFile, makePodman, output, type Podman } from '../support/podman';
import { commitProject, startWeb } from '../support/web';
import { openWeb } from '../support/web-page';
import { begin, exec, makeWorld, patch, say, wait } from '../support/world';

const key = 'dummy-key-that-stays-outside';
const said = (turn) => turn.items.flatMap((item) => item.text ?? item.content?.[0].text ?? []);
const slowly = { timeout: 120_000, interval: 300 };

async function untilShown(seen, text: string) {
  await vi.waitUntil(() => seen.task.error ?? JSON.stringify(seen.turns).includes(text), slowly);
  expect(seen.task.error).toBeNull();
}

let podman: Podman;
beforeAll(async () => {
  podman = await makePodman();
}, 300_000);
afterAll(() => podman?.remove(), 120_000);

/** A runner, and the means to look at it from the side. */
interface Site {
  args: string[];
  env(): Record<string, string>;
  running(): Promise<string>;
  /** Containers, ended ones too, and volumes. */
  everything(): Promise<string>;
  /** All that the engine knows of a task's container. */
  records(id: string): Promise<string>;
  kill(id: string): Promise<unknown>;
}

async function setUp(site: Site) {
  const world = await makeWorld({ files: { 'a.txt': 'one\n' }, provider: 'env_key = "PROVIDER_KEY"' });
  Object.assign(world.env, site.env(), { PROVIDER_KEY: key });
  commitProject(world);
  const start = (...args: string[]) => startWeb(world, '--image=localhost/reins-task:test', ...site.args, ...args);
  return { world, model: world.model, start };
}

async function finishesUnwatched(site: Site) {
  const { world, model, start } = await setUp(site);
  const web = await start('--pids=200', '--memory=512m', '--cpus=1.5');
  const gate = Promise.withResolvers();
  model.reply(
    [say('Working'), wait(gate.promise), patch('*** Update File: a.txt', '@@', '-one', '+two')],
    exec(`cat ~/made; id -u; grep -E 'CapEff|NoNewPrivs|Seccomp:' /proc/self/status; touch /opt/reins/x; echo private > ~/note
      grep -rls '${key.slice(0, -1)}[e]' /task /tmp /proc/[0-9]*/{environ,cmdline}; ls /var/run/secrets/kubernetes.io
      cd /sys/fs/cgroup; cat memory.max memory/memory.limit_in_bytes cpu.max cpu/cpu.cfs_quota_us 2>/dev/null
      (sleep 0.1 &); sleep 1; echo zombies: $(grep -l '^State:.Z' /proc/[0-9]*/status)`),
    exec(
      `node -e "
      const all = Array.from({ length: 300 }, () => child_process.spawn('sleep', ['99'], { stdio: 'ignore' }).on('error', () => {}));
      console.log('started', all.filter(({ pid }) => pid).length);
      for (const child of all) if (child.pid) child.kill()"`,
      { yield_time_ms: 60_000 },
    ),
    say('Done'),
  );
  const first = await web.begin('Change it', { setup: 'echo set up | grep . > ~/made; cat ~/made' });
  await untilShown(first, 'Working');
  first.stream.destroy();
  gate.resolve(undefined);
  await expect.poll(() => web.call('GET', `/tasks/${first.id}`), slowly).toMatchObject({ lastTurn: 'completed' });

  const later = await web.view(first.id);
  expect([said(later.turns[0]), later.task.log]).toEqual([
    ['Change it', 'Working', 'Done'],
    expect.stringMatching(/\nset up\n$/),
  ]);
  expect(await web.call('GET', `/tasks/${first.id}/patch`)).toContain('-one\n+two\n');
  expect(world.read('a.txt')).toBe('one\n');
  const [, facts, forks] = model.outputs();
  expect(facts).toMatch(
    /set up\n[1-9]\d+\nCapEff:\s0+\nNoNewPrivs:\s1\nSeccomp:\s2\n.*Read-only file system\nls: .*No such file.*\n/,
  );
  expect(facts).toMatch(/\n536870912\n150000.*\nzombies:\n/);
  expect(Number(/started (\d+)/.exec(forks)[1])).toSatisfy((count: number) => count > 100 && count < 200);
  expect(model.requests[0].headers.authorization).toBe(`Bearer ${key}`);
  expect(await site.records(first.id)).not.toMatch(new RegExp(`${key}|Change it|threadId`));

  model.reply(exec('grep -rs privat[e] /task/{home,workspace} /tmp; cat a.txt'), say('Done'));
  const second = await web.begin('Look around');
  await second.turn();
  expect(model.outputs()).toEqual([expect.stringMatching(/Output:\none\n$/)]);
  await Promise.all([first, second].map(({ id }) => web.call('DELETE', `/tasks/${id}`)));
  expect([await site.everything(), web.said.error]).toEqual(['', '']);
}

async function outlivesKills(site: Site) {
  const { model, start } = await setUp(site);
  let web = await start();
  model.reply(exec('echo first >> log.txt'), [say('Half way'), begin('Cut'), wait()]);
  let task = await web.begin('One');
  const { id } = task;
  await untilShown(task, 'Cut');
  await web.stop('SIGKILL');
  await expect.poll(() => site.running(), slowly).toBe('');

  web = await start();
  task = await web.view(id);
  await task.until('idle');
  expect([task.turns[0].status, said(task.turns[0])]).toEqual(['interrupted', ['One', 'Half way', 'Cut']]);

  model.reply([say('Again'), exec('echo second >> log.txt; echo begun$?; sleep 600', { yield_time_ms: 600_000 })]);
  await web.send(id, 'Two');
  await untilShown(task, 'begun0');
  await site.kill(id);
  await expect.poll(() => task.task.log).toContain("The task's container ended");
  await task.until('idle');
  expect([task.turns[1].status, said(task.turns[1])]).toEqual(['interrupted', ['Two', 'Again']]);

  // Both at once, with a message that only the backend has.
  model.reply(exec('cat log.txt'), say('Done'));
  web.child.kill('SIGSTOP');
  await site.kill(id);
  await web.stop('SIGKILL');
  web = await start('--idle-seconds=1');
  await web.send(id, 'Three');
  await web.stop('SIGKILL');
  web = await start('--idle-seconds=1');
  task = await web.view(id);
  expect(said(await task.turn(3))).toEqual(['Three', 'Done']);
  expect(model.outputs().at(-1)).toMatch(/Output:\nfirst\nsecond\n$/);
  await task.until('stopped');
  expect(await site.running()).toBe('');
  expect(await web.call('GET', `/tasks/${id}/patch`)).toContain('+first\n+second\n');
  await web.call('DELETE', `/tasks/${id}`);
  expect(await site.everything()).toBe('');
}

async function explainsSetUp(site: Site) {
  const { start } = await setUp(site);
  let web = await start('--memory=128m');
  const hungry = await web.begin('Go', { setup: 'tail /dev/zero' });
  await expect.poll(() => hungry.task.error, slowly).toContain('ran out of memory');

  const endless = await web.begin('Go', { setup: 'echo begun$?; sleep 600' });
  await expect.poll(() => endless.task.log, slowly).toContain('begun0');
  await web.call('DELETE', `/tasks/${endless.id}/messages/${endless.task.pending[0].id}`);
  await web.stop('SIGKILL');
  await expect.poll(() => site.running(), slowly).toBe('');
  web = await start();
  await Promise.all([hungry, endless].map(({ id }) => web.call('DELETE', `/tasks/${id}`)));
  expect(await site.everything()).toBe('');
}

function commonTests(site: Site) {
  test('a task finishes with nobody watching, within its limits, and sees no key and no other task', () =>
    finishesUnwatched(site));
  test('nothing acknowledged is lost when the backend and the container are killed mid-turn', () =>
    outlivesKills(site));
  test('a set-up that runs out of memory says so, and one whose backend dies ends', () => explainsSetUp(site));
}

describe('podman', () => {
  const site: Site = {
    // The default network would add a bridge to this machine.
    args: ['--runner=container', '--setup-network=slirp4netns'],
    env: () => podman.env,
    running: () => podman.run('ps', '--quiet'),
    everything: async () =>
      (await podman.run('ps', '--all', '--quiet')) + (await podman.run('volume', 'ls', '--quiet')),
    records: async (id) =>
      (await podman.run('container', 'inspect', `reins-${id}`)) +
      (await podman.run('logs', `reins-${id}`).catch(() => '')),
    kill: (id) => podman.run('kill', `reins-${id}`),
  };
  commonTests(site);

  test('a task goes on after its tab is closed mid-turn, and a new tab finds the finished work', async () => {
    const { model, web, tab, openTab } = await openWeb(
      { files: { 'a.txt': 'one\n' }, env: podman.env },
      '--image=localhost/reins-task:test',
      ...site.args,
    );
    const closed = Promise.withResolvers();
    model.reply(
      [say('Starting'), exec('echo ran > ran.txt')],
      [wait(closed.promise), patch('*** Update File: a.txt', '-one', '+two')],
      say('Finished'),
    );
    await tab.send('Change it');
    await expectText(tab.timeline, 'Starting');
    expect(await site.running()).not.toBe('');
    const address = tab.page.url();
    await tab.page.close();
    closed.resolve(undefined);
    const task = async () => (await web.call('GET', '/tasks')).tasks[0];
    await expect.poll(task).toMatchObject({ lastTurn: 'completed' });

    const next = await openTab(address);
    await expectText(next.timeline, 'Finished');
    await next.page.goto(`${address}/diff`);
    expect(await next.download('Download Patch')).toMatch(/\+two\n.*\+ran\n/s);
    await web.call('DELETE', `/tasks/${(await task()).id}`);
    expect(await site.everything()).toBe('');
  });

  test('only the set-up has a network, the modes hold, and a command that is killed for its memory is explained', async () => {
    const { model, start } = await setUp(site);
    const web = await start('--memory=300m');
    const interfaces = `echo net: $(sed -n 's/:.*//p' /proc/net/dev)`;
    model.reply(exec(interfaces), exec('tail /dev/zero', { yield_time_ms: 60_000 }), say('Done'));
    const task = await web.begin('Go', { setup: interfaces });
    await task.turn();
    expect(task.task.log).toMatch(/net: .*tap0/);
    expect(model.outputs()).toEqual([expect.not.stringMatching(/tap0|eth0/), expect.stringContaining('memory limit')]);

    const { approvalPolicy, sandbox } = modes.readOnly;
    await web.rpc(task.id, 'reins/thread/permissions/set', { approvalPolicy, sandbox });
    model.reply(exec('touch b.txt'), exec('git status --short; rg one'), say('Done'));
    await web.send(task.id, 'Again');
    await task.turn(2);
    expect(model.outputs().slice(2)).toEqual([
      expect.stringContaining('Refused'),
      expect.stringMatching(/Output:\na.txt:one\n$/),
    ]);
    await web.call('DELETE', `/tasks/${task.id}`);
  });

  test('a task that has rested follows a change of provider', async () => {
    const { world, model, start } = await setUp(site);
    const web = await start('--idle-seconds=1');
    model.reply(say('Done'));
    const task = await web.begin('Go');
    await task.turn();
    await task.until('stopped');
    world.configure(`model = "other"\nmodel_provider = "second"\n[model_providers.second]\nbase_url = "${model.url}"`);

    model.reply(say('Done'));
    await web.send(task.id, 'Again');
    expect((await task.turn(2)).status).toBe('completed');
    expect(model.requests.at(-1).body.model).toBe('other');
    await web.call('DELETE', `/tasks/${task.id}`);
  });

  test('a missing engine, a missing image and an image of another build are each named at the start', async () => {
    const { start } = await setUp(site);
    await expect(start('--engine=no-engine')).rejects.toThrow('no-engine is not installed');
    await expect(start('--image=localhost/none')).rejects.toThrow('Build or pull the image localhost/none');
    await expect(start('--image=localhost/base')).rejects.toThrow('does not hold the same build of Reins');
    await expect(start('--memory=0g')).rejects.toThrow('--memory takes a size');
    await expect(start('--runner=local')).rejects.toThrow('does not go with --runner local');
  });

  test.skipIf(!findProgram('docker'))("Docker's client does the same, against Podman's service", async () => {
    const socket = `unix://${podman.at('service.sock')}`;
    const service = spawn('podman', ['system', 'service', '--time=0', socket], {
      env: { ...process.env, ...podman.env },
    });
    onTestFinished(async () => void (service.kill() && (await once(service, 'close'))));
    await vi.waitFor(() => output('docker', ['--host', socket, 'ps']), slowly);
    const args = ['--runner=container', '--engine=docker', '--setup-network=none'];
    await finishesUnwatched({ ...site, args, env: () => ({ DOCKER_HOST: socket }) });
  });
});

describe('kubernetes', () => {
  let cluster: Cluster;
  beforeAll(async () => {
    cluster = await startCluster(podman);
  }, 600_000);
  afterAll(() => cluster?.stop(), 180_000);

  const kubectl = (...args: string[]) => cluster.kubectl('--namespace=reins-tasks', ...args);
  const site: Site = {
    args: ['--runner=kubernetes'],
    env: () => cluster.env,
    running: () => kubectl('get', 'pods', '--field-selector=status.phase=Running', '--output=name'),
    everything: () => kubectl('get', 'pods,pvc', '--output=name'),
    records: async (id) =>
      (await kubectl('get', `pod/reins-${id}`, '--output=json')) + (await kubectl('logs', `reins-${id}`)),
    kill: (id) => kubectl('delete', `pod/reins-${id}`, '--now'),
  };
  commonTests(site);

  test('a missing right, a pod that fits nowhere and an image that cannot be pulled are each explained', async () => {
    const { start } = await setUp(site);
    await expect(start('--namespace=default')).rejects.toThrow(/cannot list resource "pods".*how to set up/s);
    await expect(start('--memory=100g')).rejects.toThrow('maximum memory usage per Container is 16Gi');
    const failure = async (...args: string[]) => {
      const web = await start(...args);
      const task = await web.begin('Go');
      await task.until('failed');
      const { error } = task.task;
      await web.call('DELETE', `/tasks/${task.id}`);
      await web.stop();
      return error;
    };
    expect(await failure('--image=localhost/none:1')).toMatch(/cannot start. (?:ErrImagePull|ImagePullBackOff)/);
    await kubectl('cordon', 'node');
    onTestFinished(async () => void (await kubectl('uncordon', 'node')));
    expect(await failure('--start-seconds=5')).toMatch(/did not start within 5 s. Unschedulable: 0\/1 nodes/);
    expect(await site.everything()).toBe('');
  });

  test('the shipped Deployment comes up, and reaches the cluster with its own account', async () => {
    const manifest = readFileSync(deployFile('backend.yaml'), 'utf8');
    await cluster.apply(manifest.replace(/reins-(?:backend|task)$/gm, 'localhost/$&:test'));
    const logs = () => cluster.kubectl('--namespace=reins', 'logs', 'deployment/backend').catch(String);
    await expect.poll(logs, slowly).toMatch(/^https:\/\/reins.example.com\/\?token=/);
    await cluster.kubectl('--namespace=reins', 'rollout', 'status', 'deployment/backend', '--timeout=60s');
  });
});
