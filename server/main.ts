import { parseArgs } from 'node:util';
import { printable } from './client/display';
import { type Command, commonOptions, type ServeInProcess, UsageError } from './command-line';
import { ensureHome } from './config/home';
import { requireOwnPlatform, version } from './installation';
import { messageOf } from './protocol/errors';

const commands: Record<string, { summary: string; load(): Promise<Command> }> = {
  exec: { summary: 'Run one turn, for a script or CI.', load: () => import('./frontends/exec') },
  login: { summary: 'Sign in with ChatGPT, or save an API key.', load: () => import('./frontends/cli/login') },
  logout: { summary: 'Forget the saved credentials.', load: () => import('./frontends/cli/logout') },
  doctor: { summary: 'Check the sandbox, the provider and the config.', load: () => import('./frontends/cli/doctor') },
  mcp: { summary: 'Add, list or remove MCP servers.', load: () => import('./frontends/cli/mcp') },
  'app-server': {
    summary: 'Serve JSON-RPC on standard input and output, or on a socket.',
    load: () => import('./app/command'),
  },
  'mcp-server': { summary: 'Offer Reins as a tool to an MCP client.', load: () => import('./frontends/mcp-server') },
  acp: { summary: 'Serve the Agent Client Protocol to an editor.', load: () => import('./frontends/acp') },
  lsp: { summary: 'Serve the Language Server Protocol.', load: () => import('./frontends/lsp') },
  web: { summary: 'Serve Reins to a browser, for tasks that run on their own.', load: () => import('./frontends/web') },
  'import-codex': {
    summary: 'Copy the settings of a Codex config.toml.',
    load: () => import('./frontends/import-codex'),
  },
  debug: { summary: 'Run one turn, and print every message of it.', load: () => import('./frontends/debug') },
};

const commonUsage = `
  -c, --config KEY=VALUE  Override a key of config.toml.
  -p, --profile NAME      Add the layer NAME.config.toml.
  -h, --help              Show this text.
  -V, --version           Show the version.`;

const commandList = `Other commands, each with a --help of its own:

${Object.entries(commands)
  .map(([name, { summary }]) => `  ${name.padEnd(14)}${summary}`)
  .join('\n')}`;

function requireModernNode(): void {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  if (major < 22 || (major === 22 && minor < 19))
    throw new Error(`Reins needs Node 22.19 or later, and this is ${process.version}.`);
}

// A frontend is handed its server, and so cannot see the harness.
const serve: ServeInProcess = async (...args) => (await import('./app/app-server')).serveInProcess(...args);

const args = process.argv.slice(2);
const { tokens, values } = parseArgs({
  args,
  strict: false,
  tokens: true,
  options: { ...commonOptions, help: { type: 'boolean', short: 'h' }, version: { type: 'boolean', short: 'V' } },
});
/** The command's name, if it is one. Only the common options may come before it. */
const first = tokens.find((token) => token.kind !== 'option' || !/^(?:config|profile|help|version)$/.test(token.name));
const name = first?.kind === 'positional' && Object.hasOwn(commands, first.value) ? first.value : undefined;

function print(text: string): number {
  console.log(text);
  return 0;
}

async function main(): Promise<number> {
  if (values.version) return print(`reins ${version}`);
  requireModernNode();
  requireOwnPlatform();
  // A mistyped command must not become a prompt. One of a single word can follow "--".
  if (!name && first?.kind === 'positional' && /^[a-z-]+$/.test(first.value) && first.value !== 'resume')
    throw new UsageError(`Unknown command "${first.value}".`);
  if (!values.help) ensureHome();
  const command: Command = await (commands[name ?? '']?.load() ?? import('./frontends/tui'));
  if (values.help) return print(`${command.usage}\n${commonUsage}${name ? '' : `\n\n${commandList}`}`);
  return command.run(name && first ? args.toSpliced(first.index, 1) : args, serve);
}

// Node 22 calls `node:sqlite` experimental, which users can do nothing about.
process.removeAllListeners('warning').on('warning', (warning) => {
  if (warning.name !== 'ExperimentalWarning') console.error(warning);
});

/** Exits once the last messages have been written. */
const exit = (code: number) => setImmediate(() => process.stdout.write('', () => process.exit(code)));

main().then(exit, (error) => {
  const isMisuse = error instanceof UsageError;
  console.error(
    `reins: ${printable(messageOf(error))}${isMisuse ? `\nSee reins ${name ? `${name} ` : ''}--help.` : ''}`,
  );
  exit(isMisuse ? 2 : 1);
});
