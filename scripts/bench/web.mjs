import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { wait } from '../lib/scripted-model.mjs';
import { startBackend } from '../lib/web-client.mjs';
import { childrenOf, counted, MB, median, ms, ownMemory, percentile, repeat, timed } from './measure.mjs';
import { delaysOf, stamps } from './work.mjs';

export const title = 'The web runtime';

const gapMs = 50;
const watchersOfTask = 10;

/** Many tasks stream at once, and each token is timed from the model to each watcher. */
async function web({ project, scaled }) {
  // Each task is a process, so this one is never scaled up.
  const [taskCount, tokens, settleMs] = [50, 200, 2000].map((size) => Math.min(size, scaled(size)));
  const watcherCount = taskCount * watchersOfTask;
  const backend = await startBackend(['--max-running', String(taskCount)], { cwd: project.cwd, env: project.env });
  try {
    const [allAsked, allSeen] = [Promise.withResolvers(), Promise.withResolvers()];
    const delays = [];
    let [asked, ended] = [0, 0];
    const arrive = async () => void (++asked === taskCount && allAsked.resolve());
    const receive = ({ notification: { method, params } = {} }) => {
      if (method === 'item/agentMessage/delta') delays.push(...delaysOf(params.delta));
      if (method === 'turn/completed' && ++ended === watcherCount) allSeen.resolve();
    };

    const ids = await repeat(taskCount, async () => (await backend.call('POST', '/tasks', {})).id);
    await repeat(watcherCount, (n) => backend.watch(ids[n % taskCount], receive));
    const start = await timed(async () => {
      for (const [n, id] of ids.entries()) {
        // They stream once all have started, and not in step.
        const ready = allAsked.promise.then(() => sleep(settleMs + (n * gapMs) / taskCount));
        await backend.send(id, project.prompt([arrive, wait(ready), stamps(tokens, gapMs)]));
      }
      await Promise.race([allAsked.promise, allSeen.promise]);
    });
    await allSeen.promise;
    assert.equal(delays.length, tokens * watcherCount, 'tokens delivered');
    const { pid } = backend.child;
    return [
      ms(`Starting ${counted(taskCount, 'task')}, until each has asked the model`, start),
      ms(`From the model to ${counted(watcherCount, 'watcher')}, median`, median(delays)),
      ms('The same, 99th percentile', percentile(delays, 0.99)),
      MB("The backend's memory", ownMemory(pid, 'Pss')),
      MB("A task's server", median(childrenOf(pid).map((child) => ownMemory(child, 'Pss')))),
    ];
  } finally {
    await backend.stop();
  }
}

export const scenarios = { web: { run: web, reinsOnly: true } };
