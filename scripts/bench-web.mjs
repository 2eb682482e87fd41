// Holds many tasks of `reins web` at work, with many watchers, and times each token from the model to each watcher.
// Usage: [TASKS] [WATCHERS] [TOKENS A SECOND]
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeProject } from './lib/session.mjs';
import { startBackend } from './lib/web-client.mjs';

const [taskCount = 50, watcherCount = 500, tokensPerSecond = 20] = process.argv.slice(2).map(Number);
const seconds = 15;
const tokens = tokensPerSecond * seconds;

/** With shared pages divided among those who share them. */
const memoryMb = (pid) => Number(/^Pss:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))[1]) / 1024;

const project = await makeProject();
const web = await startBackend(['--max-running', String(taskCount)], { cwd: project.cwd, env: project.env });
try {
  const [allAsked, allSeen] = [Promise.withResolvers(), Promise.withResolvers()];
  const delays = [];
  let [asked, ended] = [0, 0];
  // Each token is the time at which it was sent.
  const stamps = async (stream) => {
    if (++asked === taskCount) allAsked.resolve();
    await allAsked.promise;
    await sleep(2000 + Math.random() * 1000);
    const item = { type: 'message', id: 'stamps', role: 'assistant', content: [] };
    stream.emit('response.output_item.added', { item });
    for (let sent = 0; sent < tokens; sent++) {
      stream.emit('response.output_text.delta', { item_id: item.id, delta: `${performance.now().toFixed(2)} ` });
      await sleep(1000 / tokensPerSecond);
    }
    return { ...item, content: [{ type: 'output_text', text: 'Done' }] };
  };
  const receive = ({ notification }) => {
    if (notification?.method === 'item/agentMessage/delta')
      for (const stamp of notification.params.delta.trim().split(' ')) delays.push(performance.now() - Number(stamp));
    if (notification?.method === 'turn/completed' && ++ended === watcherCount) allSeen.resolve();
  };

  const ids = [];
  while (ids.length < taskCount) ids.push((await web.call('POST', '/tasks', {})).id);
  const memoryBefore = memoryMb(web.child.pid);
  for (let index = 0; index < watcherCount; index++) await web.watch(ids[index % taskCount], receive);
  const begun = performance.now();
  for (const id of ids) {
    project.reply(stamps);
    await web.send(id, 'Go');
  }
  await allAsked.promise;
  const startMs = performance.now() - begun;
  await allSeen.promise;

  if (delays.length !== tokens * watcherCount)
    throw new Error(`${delays.length} of ${tokens * watcherCount} tokens arrived.`);
  const { pid } = web.child;
  const servers = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim().split(' ');
  delays.sort((a, b) => a - b);
  const figures = {
    'until every task has asked the model, ms': startMs,
    'tokens delivered': delays.length,
    'delay, median, ms': delays[Math.floor(delays.length / 2)],
    'delay, 99th percentile, ms': delays[Math.floor(delays.length * 0.99)],
    'backend before, MB': memoryBefore,
    'backend after, MB': memoryMb(pid),
    "each task's server, MB": servers.reduce((sum, server) => sum + memoryMb(server), 0) / servers.length,
  };
  console.table(Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, Number(value.toFixed(1))])));
} finally {
  await web.stop();
  project.remove();
}
