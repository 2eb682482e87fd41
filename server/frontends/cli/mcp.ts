import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Connection } from '../../client/connection';
import { parseCommandLine, type ServeInProcess, UsageError } from '../../command-line';
import type { Config, McpServerConfig } from '../../config/schema';
import { withConnection } from '../servers';
import { listingOf, rowOf } from './mcp-listing';
import { signInWithBrowser } from './sign-in';
import { printableJson, table } from './terminal';

export const usage = `Usage: reins mcp add NAME [--env KEY=VALUE]... -- COMMAND [ARG]...
       reins mcp add NAME --url URL [--bearer-token-env-var NAME]
       reins mcp list [--json]
       reins mcp get NAME [--json]
       reins mcp remove NAME
       reins mcp login NAME [--scopes A,B] [--no-browser]

Changes the MCP servers in config.toml, and keeps its comments. A listing hides secrets, and starts no server.`;

const options = {
  env: { type: 'string', multiple: true },
  url: { type: 'string' },
  'bearer-token-env-var': { type: 'string' },
  json: { type: 'boolean' },
  scopes: { type: 'string' },
  'no-browser': { type: 'boolean' },
} as const;

type Values = ReturnType<typeof parseCommandLine<typeof options>>['values'];

export async function run(args: string[], serve: ServeInProcess): Promise<number> {
  const { values, operands, overrides } = parseCommandLine(args, options, args.length);
  const [action = '', name = '', ...command] = operands;
  const actions: Record<string, (connection: Connection) => Promise<void>> = {
    add: (connection) => add(connection, name, transportOf(values, command)),
    list: (connection) => list(connection, values),
    get: (connection) => list(connection, values, name),
    remove: (connection) => remove(connection, name),
    login: (connection) => login(connection, name, values),
  };
  const act = Object.hasOwn(actions, action) && actions[action];
  if (!act) throw new UsageError('mcp takes add, list, get, remove or login.');
  if (action === 'list' ? name : !name || (action !== 'add' && command.length > 0))
    throw new UsageError(`mcp ${action} takes ${action === 'list' ? 'no name' : 'the name of one server'}.`);
  await withConnection('reins_cli', { dial: () => serve(overrides) }, act);
  return 0;
}

/** Servers start in the home directory, where a path that holds here would not. */
function anchored(word: string): string {
  const isPath = /^\.\.?(?:[/\\]|$)/.test(word) || (/^[\w/.-]+\.\w+$/.test(word) && existsSync(word));
  return isPath ? resolve(word) : word;
}

function transportOf({ url, env, 'bearer-token-env-var': variable }: Values, [command, ...args]: string[]) {
  if (!url === !command) throw new UsageError('Give either --url URL, or -- and a command.');
  if (url ? env : variable) throw new UsageError('--env goes with a command, and --bearer-token-env-var with --url.');
  if (variable !== undefined && !/^[A-Za-z_]\w*$/.test(variable))
    throw new UsageError('--bearer-token-env-var takes the name of a variable, not the token.');
  if (env?.some((pair) => pair.indexOf('=') < 1)) throw new UsageError('--env takes KEY=VALUE.');
  // What is undefined here is removed, so that the credentials of a replaced server do not go to the new one.
  return {
    command: command && (/[/\\]/.test(command) ? resolve(command) : command),
    args: args.length > 0 ? args.map(anchored) : undefined,
    env: env && Object.fromEntries(env.map((pair) => pair.split(/=(.*)/s, 2))),
    env_vars: undefined,
    cwd: undefined,
    url,
    bearer_token_env_var: variable,
    http_headers: undefined,
    env_http_headers: undefined,
  } satisfies McpServerConfig;
}

const serversIn = (config: object | undefined) => new Map(Object.entries((config as Config)?.mcp_servers ?? {}));

/** All that count here, and those of them that are in the user's own config.toml. */
async function readServers(connection: Connection) {
  const { config, layers } = await connection.request('config/read', { cwd: process.cwd(), includeLayers: true });
  const user = layers?.find(({ name }) => name.type === 'user' && name.profile === null);
  return { all: serversIn(config), own: serversIn(user?.config), version: user?.version };
}

const keyOf = (name: string) => `mcp_servers.${JSON.stringify(name)}`;
const noSuchServer = (name: string) => new Error(`There is no MCP server "${name}".`);

async function add(connection: Connection, name: string, transport: McpServerConfig): Promise<void> {
  if (!/^[\w-]+$/.test(name)) throw new UsageError('A name has only letters, digits, "_" and "-".');
  const { own } = await readServers(connection);
  const { filePath, overriddenMetadata } = await connection.request('config/batchWrite', {
    edits: Object.entries(transport).map(([key, value]) => ({
      keyPath: `${keyOf(name)}.${key}`,
      value: value ?? null,
    })),
  });
  console.log(own.has(name) ? `Replaced ${name} in ${filePath}.` : `Added ${name} to ${filePath}.`);
  if (overriddenMetadata) console.log(overriddenMetadata.message);
}

async function remove(connection: Connection, name: string): Promise<void> {
  const { all, own, version } = await readServers(connection);
  if (!all.has(name)) throw noSuchServer(name);
  if (!own.has(name)) throw new Error(`${name} is not in your config.toml, but in a project's or a profile's.`);
  const { filePath } = await connection.request('config/value/write', {
    // The last one would leave an empty table behind.
    keyPath: own.size > 1 ? keyOf(name) : 'mcp_servers',
    value: null,
    expectedVersion: version,
  });
  console.log(`Removed ${name} from ${filePath}.`);
}

async function list(connection: Connection, { json }: Values, only?: string): Promise<void> {
  const { all } = await readServers(connection);
  if (only && !all.has(only)) throw noSuchServer(only);
  const listings = [...all].filter(([name]) => name === (only ?? name)).map((entry) => listingOf(...entry));
  if (json) console.log(printableJson(only ? listings[0] : listings, 2));
  else console.log(table(listings.map(rowOf)) || 'There are no MCP servers. Add one with reins mcp add.');
}

async function login(connection: Connection, name: string, values: Values): Promise<void> {
  const params = { name, scopes: values.scopes?.split(','), 'reins/cwd': process.cwd() };
  const begin = async () => (await connection.request('mcpServer/oauth/login', params)).authorizationUrl;
  await signInWithBrowser(connection, !values['no-browser'], begin);
  console.log(`Signed in to ${name}.`);
}
