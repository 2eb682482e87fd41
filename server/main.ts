import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ensureHome } from './config/home';
import { version } from './installation';
import { messageOf } from './protocol/errors';

const usage = `Reins ${version}, a coding agent.

Usage: reins COMMAND [-c key=value]... [--profile NAME]

  app-server [--listen stdio://]             Serve JSON-RPC on standard input and output.
  app-server generate-ts --out DIR           Write the protocol's TypeScript types.
  app-server generate-json-schema --out DIR  Write its JSON Schemas.
  app-server generate-reference --out DIR    Write its reference page.
  debug app-server send-message-v2 TEXT      Run one turn, and print every message of it.
  lsp                                        Serve the Language Server Protocol on standard input and output.
  import-codex [FILE]                        Copy the settings of a Codex config.toml.

  -c, --config KEY=VALUE  Override a key of config.toml.
  -p, --profile NAME      Add the layer NAME.config.toml.
  -h, --help              Show this text.
  -V, --version           Show the version.`;

function requireModernNode(): void {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  if (major < 22 || (major === 22 && minor < 19))
    throw new Error(`Reins needs Node 22.19 or later, and this is ${process.version}.`);
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      config: { type: 'string', short: 'c', multiple: true, default: [] },
      listen: { type: 'string', default: 'stdio://' },
      profile: { type: 'string', short: 'p' },
      out: { type: 'string', short: 'o' },
      // Codex's generators take it. We have no experimental methods to add.
      experimental: { type: 'boolean' },
      // Editors add these when they start a language server.
      stdio: { type: 'boolean' },
      clientProcessId: { type: 'string' },
      help: { type: 'boolean', short: 'h' },
      version: { type: 'boolean', short: 'V' },
    },
  });
  if (values.version) return console.log(`reins ${version}`);
  if (values.help) return console.log(usage);
  requireModernNode();
  const overrides = [...values.config, ...(values.profile ? [`profile=${JSON.stringify(values.profile)}`] : [])];
  const is = (command: string, operands = 0) =>
    positionals.slice(0, positionals.length - operands).join(' ') === command;

  if (is('app-server')) {
    if (values.listen !== 'stdio://') throw new Error(`Cannot listen on ${values.listen}: only stdio:// is served.`);
    // In our home, not in the temporary directory, where a sandboxed command could plant code.
    process.getBuiltinModule('node:module').enableCompileCache(join(ensureHome(), 'cache'));
    return (await import('./app/app-server')).serveStdio(overrides);
  }
  if (is('app-server', 1) && positionals[1]?.startsWith('generate-')) {
    return (await import('./frontends/generate')).generate(positionals[1], values.out);
  }
  if (is('debug app-server send-message-v2', 1))
    return (await import('./frontends/debug')).sendMessage(positionals[3] as string, overrides);
  if (is('lsp')) return (await import('./frontends/lsp')).serveLanguage(overrides);
  if (is('import-codex') || is('import-codex', 1))
    return (await import('./frontends/import-codex')).importCodex(positionals[1]);
  throw new Error(
    `${positionals.length > 0 ? `Unknown command "${positionals.join(' ')}"` : 'No command was given'}.\n\n${usage}`,
  );
}

// Node 22 calls `node:sqlite` experimental, which users can do nothing about.
process.removeAllListeners('warning').on('warning', (warning) => {
  if (warning.name !== 'ExperimentalWarning') console.error(warning);
});

/** Exits once the last messages have been written. */
const exit = (code: number) => setImmediate(() => process.stdout.write('', () => process.exit(code)));

main().then(
  () => exit(0),
  (error) => {
    console.error(`reins: ${messageOf(error)}`);
    exit(1);
  },
);
