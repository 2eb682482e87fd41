// The ways in which a command of the executable comes by its app server.
import { Connection, type ConnectionOptions } from '../client/connection';
import { UsageError } from '../command-line';
import { reinsHome } from '../config/home';
import { version } from '../installation';
import { parseAddress } from '../transport/address';
import { type SpawnOptions, spawnLink } from '../transport/child';

export type Server = Omit<ConnectionOptions, 'clientInfo'>;

export const reconnectMs = 5 * 60_000;

export const remoteOptions = { remote: { type: 'string' }, 'remote-auth-token-env': { type: 'string' } } as const;

export const remoteUsage = `  --remote ADDRESS              Use the server at ws://HOST:PORT, wss://HOST:PORT or unix://PATH.
  --remote-auth-token-env NAME  The variable that holds its token.`;

/** The server that `--remote` names, if any. */
export function remoteServer(
  values: { remote?: string | undefined; 'remote-auth-token-env'?: string | undefined },
  overrides: string[],
): Server | undefined {
  const { remote, 'remote-auth-token-env': variable } = values;
  if (remote === undefined && variable !== undefined) throw new UsageError('--remote-auth-token-env needs --remote.');
  if (remote === undefined) return undefined;
  if (overrides.length > 0) throw new UsageError('-c and --profile cannot change a server that is already running.');
  const token = variable && process.env[variable]?.trim();
  if (variable !== undefined && !token) throw new UsageError(`The variable ${variable} holds no token.`);
  const address = parseAddress(remote, reinsHome());
  return { dial: async () => (await import('../transport/dial')).dial(address, token), reconnectMs };
}

/** A server in a process of its own, for a frontend that must stay responsive while the server works. */
export const childServer = (overrides: string[], log?: (text: string) => void, options?: SpawnOptions): Server => ({
  dial: () =>
    spawnLink(
      process.execPath,
      [process.argv[1] as string, 'app-server', ...overrides.flatMap((each) => ['-c', each])],
      {
        ...options,
        log,
      },
    ),
});

export const connect = (name: string, server: Server) => Connection.open({ ...server, clientInfo: { name, version } });

export async function withConnection<T>(
  name: string,
  server: Server,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  const connection = await connect(name, server);
  try {
    return await work(connection);
  } finally {
    await connection.close();
  }
}
