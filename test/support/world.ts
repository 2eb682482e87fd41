import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { refuse, serveModel } from '../../scripts/lib/scripted-model.mjs';

export * from '../../scripts/lib/scripted-model.mjs';

const windows = process.platform === 'win32';

/** Windows finds the home by another name, and programs by their endings. */
const systemVariables = (user: string) => windows && { USERPROFILE: user, PATHEXT: process.env.PATHEXT };

export type World = Awaited<ReturnType<typeof makeWorld>>;

export interface WorldOptions {
  files?: Record<string, string | Buffer>;
  /** Top-level keys and tables for config.toml. */
  config?: string;
  /** Keys for the scripted provider's table. */
  provider?: string;
}

/** A user's home, a project and a scripted model, all gone when the test ends. */
export async function makeWorld({ files = {}, config = '', provider = '' }: WorldOptions = {}) {
  // Not under /tmp, which the sandbox leaves writable.
  const root = realpathSync.native(mkdtempSync(join(windows ? tmpdir() : '/var/tmp', 'reins-')));
  const [user, home, cwd] = ['user', 'reins home', 'my project'].map((name) => join(root, name));
  for (const directory of [user, home, cwd]) mkdirSync(directory);

  const model = await scriptedModel();
  const world = {
    root,
    user,
    home,
    cwd,
    model,
    env: { PATH: process.env.PATH, HOME: user, REINS_HOME: home, LANG: 'C.UTF-8', ...systemVariables(user) } as Record<
      string,
      string
    >,
    /** A program, with its arguments, through which listeners, backends and the surfaces' drivers start Reins. */
    through: [] as string[],
    path: (name: string) => resolve(cwd, name),
    exists: (name: string) => existsSync(world.path(name)),
    read: (name: string) => readFileSync(world.path(name), 'utf8'),
    write(name: string, content: string | Buffer) {
      mkdirSync(dirname(world.path(name)), { recursive: true });
      writeFileSync(world.path(name), content);
    },
    /** The built-in providers and the sign-in always point at the scripted model too, so that no test can reach the real ones. */
    configure: (text: string) =>
      world.write(
        join(home, 'config.toml'),
        `openai_base_url = "${model.url}"\n${text.includes('chatgpt_issuer') ? '' : `chatgpt_issuer = "${model.url}"`}\n${text}${redirections(text, model.url)}`,
      ),
    /** The command lines of the processes that work in the project. */
    processes: () => processesIn(cwd),
  };
  world.configure(
    `model = "scripted"\nmodel_provider = "test"\n${config}\n[model_providers.test]\nbase_url = "${model.url}"\n${provider}`,
  );
  for (const [name, content] of Object.entries(files)) world.write(name, content);

  onTestFinished(async () => {
    model.close();
    // A server that is ending may still write its cache.
    await vi.waitFor(() => rmSync(root, { recursive: true, force: true }), 10_000);
    if (model.unscripted > 0)
      throw new Error(`The model got ${model.unscripted} request(s) for which no reply was scripted.`);
  });
  return world;
}

/** The connect screen looks for local servers, and must not find any that a test has not started. */
const redirections = (config: string, url: string) =>
  ['openrouter', 'llamacpp', 'vllm', 'ollama', 'lmstudio']
    .filter((id) => !config.includes(`[model_providers.${id}]`))
    .map((id) => `\n[model_providers.${id}]\nbase_url = "${url}"\n`)
    .join('');

async function scriptedModel() {
  const replies = [];
  const model = {
    requests: [],
    unscripted: 0,
    /** The answer to `GET /models`. */
    catalog: refuse(404, { message: 'There is no list.' }),
    /** Each argument answers one request. */
    reply: (...more) => replies.push(...more),
    /** The texts of the messages in the latest request. */
    texts: (): string[] =>
      model.requests.at(-1).body.input.flatMap((item) => item.content?.flatMap(({ text }) => text ?? []) ?? []),
    /** The tool outputs in the latest request. */
    outputs: (): string[] => model.requests.at(-1).body.input.flatMap((item) => item.output ?? []),
    ...(await serveModel((request) => {
      if (!request.body) return model.catalog;
      model.requests.push(request);
      if (replies.length > 0) return replies.shift();
      model.unscripted++;
      return refuse(400, { message: 'No reply was scripted.' });
    })),
  };
  return model;
}

export function processesIn(directory: string): string[] {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      return realpathSync(`/proc/${pid}/cwd`) === directory
        ? [readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim()]
        : [];
    } catch {
      return [];
    }
  });
}

/** Enough of a PNG file to be taken for one. */
export const png = Buffer.from('89504e470d0a1a0a0000000d', 'hex');
