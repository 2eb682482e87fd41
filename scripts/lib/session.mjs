// A server with a scripted model and a project of its own, for scripts that measure or replay.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { overStdio } from './app-client.mjs';
import { root } from './commands.mjs';
import { say, serveModel } from './scripted-model.mjs';

export const reins = join(root, 'dist', 'reins.js');

const exitLimitMs = 5000;

/** `program` may be Codex, which is given the same home. `config` is more of config.toml. */
export async function makeProject({ program = reins, config = '', env: moreEnv, parent = '/var/tmp' } = {}) {
  // Not under /tmp, which the sandbox leaves writable.
  const top = mkdtempSync(join(parent, 'reins-'));
  const [user, home, cwd] = ['user', 'home', 'project'].map((name) => join(top, name));
  for (const directory of [user, cwd]) mkdirSync(directory);
  const model = await startModel();
  const PATH = [dirname(process.execPath), process.env.PATH].join(delimiter);
  const env = { PATH, HOME: user, REINS_HOME: home, CODEX_HOME: home, ...moreEnv };
  const children = new Set();

  const project = {
    top,
    env,
    home,
    cwd,
    program,
    reply: model.reply,
    prompt: model.prompt,
    write(name, content) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), content);
    },
    /** Forgets all that a server has stored. */
    resetHome() {
      rmSync(home, { recursive: true, force: true });
      mkdirSync(home);
      const provider = `[model_providers.script]\nname = "script"\nbase_url = "${model.url}"`;
      writeFileSync(join(home, 'config.toml'), `model = "gpt-5.5"\nmodel_provider = "script"\n${config}\n${provider}`);
    },
    /** The end of what its programs have written to standard error. */
    log: '',
    spawn(args, executable = program) {
      const child = spawn(executable, args, { cwd, env });
      children.add(child.on('close', () => children.delete(child)));
      child.stderr.on('data', (chunk) => {
        project.log = (project.log + chunk).slice(-2000);
      });
      return child;
    },
    /** Makes a client start its threads in this project, and run turns in which the model makes the given replies. */
    drive: (client) =>
      Object.assign(client, {
        async startThread(approvalPolicy = 'on-request') {
          return (await client.request('thread/start', { cwd, sandbox: 'workspace-write', approvalPolicy })).thread.id;
        },
        play: (threadId, ...replies) => client.turn(threadId, model.prompt(...replies)),
      }),
    /** Starts a server on standard input and output, and returns its client. */
    async launch(...args) {
      const child = project.spawn(['app-server', ...args]);
      return Object.assign(project.drive(await overStdio(child)), { pid: child.pid });
    },
    /** The same, for a script that works in one thread at a time. */
    start: async () => inOneThread(await project.launch(), project.stop),
    /** Ends its programs. */
    stop: () => Promise.all([...children].map(end)),
    remove() {
      model.close();
      rmSync(top, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  project.resetHome();
  return project;
}

/** Each prompt has its own replies, so that turns can run at once. */
async function startModel() {
  const [scripts, queued] = [[], []];
  const numberIn = ({ role, content }) => role === 'user' && /Script (\d+)\./.exec(JSON.stringify(content))?.[1];
  const model = await serveModel(({ body }) => {
    if (!body) return { status: 404 };
    const script = scripts[numberIn(body.input.findLast(numberIn) ?? {})];
    return script?.shift() ?? queued.shift() ?? say('Done');
  });
  return {
    ...model,
    /** For a message that someone else writes. */
    reply: (reply) => queued.push(reply),
    /** A message to which the model makes these replies, and then says "Done". */
    prompt: (...replies) => `Script ${scripts.push(replies) - 1}.`,
  };
}

async function end(child) {
  const timer = setTimeout(() => child.kill('SIGKILL'), exitLimitMs);
  if (child.spawnargs.includes('--listen')) child.kill();
  else child.stdin.end();
  await once(child, 'close');
  clearTimeout(timer);
}

async function inOneThread(server, stop) {
  let threadId = await server.startThread('never');
  return {
    async newThread() {
      threadId = await server.startThread('never');
    },
    request: (method, params) => server.request(method, { threadId, ...params }),
    /** A turn in which the model makes these replies. Returns its items. */
    async answer(...replies) {
      await server.play(threadId, ...replies);
      return server.items.splice(0);
    },
    stop,
  };
}
