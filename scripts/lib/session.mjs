// The built server with a scripted model and a project of its own, for scripts that measure or replay.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { root } from './commands.mjs';
import { say, serveModel } from './scripted-model.mjs';

export async function makeProject() {
  // Not under /tmp, which the sandbox leaves writable.
  const top = mkdtempSync('/var/tmp/reins-');
  const [user, home, cwd] = ['user', 'home', 'project'].map((name) => join(top, name));
  for (const directory of [user, home, cwd]) mkdirSync(directory);
  const replies = [];
  const model = await serveModel(({ body }) => (body ? replies.shift() : { status: 404 }));
  writeFileSync(
    join(home, 'config.toml'),
    `model = "gpt-5.5"\nmodel_provider = "script"\n[model_providers.script]\nbase_url = "${model.url}"`,
  );
  const env = { PATH: process.env.PATH, HOME: user, REINS_HOME: home };
  return {
    top,
    env,
    reply: (reply) => replies.push(reply),
    home,
    cwd,
    write(name, content) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), content);
    },
    start: () => startServer(env, cwd, replies),
    remove() {
      model.close();
      rmSync(top, { recursive: true, force: true });
    },
  };
}

async function startServer(env, cwd, replies) {
  const child = spawn(process.execPath, [join(root, 'dist', 'reins.js'), 'app-server'], {
    env,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const waiting = new Map();
  const until = (key) => new Promise((resolve) => waiting.set(key, resolve));
  let [partial, lastId, items] = ['', 0, []];
  child.stdout.setEncoding('utf8').on('data', (chunk) => {
    const lines = chunk.split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop();
    for (const message of lines.map((line) => JSON.parse(line))) {
      if (message.method === 'item/completed') items.push(message.params.item);
      waiting.get(message.method ?? message.id)?.(message);
    }
  });
  async function request(method, params) {
    child.stdin.write(`${JSON.stringify({ id: ++lastId, method, params })}\n`);
    const { result, error } = await until(lastId);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }
  await request('initialize', { clientInfo: { name: 'script' } });
  let threadId;
  const session = {
    async newThread() {
      threadId = (await request('thread/start', { cwd, sandbox: 'workspace-write', approvalPolicy: 'never' })).thread
        .id;
    },
    request: (method, params) => request(method, { threadId, ...params }),
    play: (...steps) => session.answer(...steps, say('Done')),
    /** A turn in which the model makes these replies. Returns its items. */
    async answer(...steps) {
      items = [];
      replies.push(...steps);
      const [{ params }] = await Promise.all([
        until('turn/completed'),
        session.request('turn/start', { input: [{ type: 'text', text: 'Go' }] }),
      ]);
      if (params.turn.status !== 'completed') throw new Error(params.turn.error?.message);
      return items;
    },
    memoryMb: () => Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]) / 1024,
    stop: () => Promise.all([once(child, 'close'), child.stdin.end()]),
  };
  await session.newThread();
  return session;
}
