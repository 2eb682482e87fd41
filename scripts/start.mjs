import { spawn } from 'node:child_process';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { prepareDemo } from './demo/demo.mjs';
import { build } from './lib/bundle.mjs';
import { startCodeServer } from './lib/code-server.mjs';
import { fail, findProgram, root, run, tools } from './lib/commands.mjs';
import { ensureSystemPackages } from './lib/setup.mjs';
import { packageExtension, vsixPath } from './lib/vsix.mjs';

function parseOptions() {
  try {
    return parseArgs({ allowPositionals: true, options: { demo: { type: 'boolean' }, browser: { type: 'boolean' } } });
  } catch (error) {
    return fail(`${error.message}\nUsage: npm start -- [--demo] [--browser] [folder]`);
  }
}

const { values: options, positionals } = parseOptions();
const hasScreen = process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
const desktop = !options.browser && hasScreen && findProgram('code', 'code-insiders', 'codium');

const noSandbox = process.platform === 'linux' && ensureSystemPackages('bubblewrap');
if (noSandbox) console.warn(`Without a sandbox, Reins will ask about every command. ${noSandbox}`);
await (desktop ? build() : packageExtension());

const demo = options.demo && (await prepareDemo(join(tools, 'demo')));
const folder = demo ? demo.folder : resolve(process.env.INIT_CWD ?? root, positionals[0] ?? '.');
const env = { ...process.env, ...demo?.env };
const directory = join(tools, demo ? 'demo/editor' : 'editor');
if (demo)
  console.log(
    "The demo's model is scripted: it plays one fixed session, whatever you type. Commands and edits are real.",
  );

if (desktop) {
  // The demo needs an instance of its own, since a running one would not see its environment.
  const isolation = demo ? ['--user-data-dir', directory, '--disable-workspace-trust'] : [];
  run(desktop, ['--new-window', `--extensionDevelopmentPath=${root}`, ...isolation, folder], { env });
  console.log(`Click the Reins icon in the activity bar.${demo ? ' Press Ctrl+C here to end the demo.' : ''}`);
} else {
  const editor = await startCodeServer({
    directory,
    vsix: vsixPath,
    folder,
    env,
    trustAll: Boolean(demo),
    settings: demo && { 'git.enabled': false },
  });
  console.log(`\nOpen ${editor.url}\nand click the Reins icon in the activity bar. Press Ctrl+C here to stop.`);
  const opener = hasScreen && findProgram(process.platform === 'darwin' ? 'open' : 'xdg-open');
  if (opener) spawn(opener, [editor.url], { stdio: 'ignore', detached: true }).unref();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, editor.stop);
  await editor.exited;
  process.exit();
}
