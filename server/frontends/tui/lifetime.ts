// From the first connection to the last line printed, by whatever way out.
import { constants } from 'node:os';
import type { Connection } from '../../client/connection';
import { shellQuote } from '../../client/shell-quote';
import { runningTurn } from '../../client/timeline';
import { ConnectionRefused } from '../../protocol/errors';
import { childServer, connect, type Server } from '../servers';
import { App } from './app';
import type { Launch } from './launch';
import { safeText } from './terminal/text';

const restarts = { most: 3, withinMs: 60_000 };
const signals = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

/** Dialling again starts a new process, unless they keep dying. */
function restartingServer(overrides: string[]): Server {
  const { dial } = childServer(overrides);
  let starts: number[] = [];
  return {
    reconnectMs: 5000,
    dial() {
      starts = [...starts.filter((time) => Date.now() - time < restarts.withinMs), Date.now()];
      if (starts.length > restarts.most + 1) throw new ConnectionRefused('The server keeps ending, and was given up.');
      return dial();
    },
  };
}

async function requireProvider(connection: Connection, { directory: cwd, remote }: Launch): Promise<void> {
  const { key, provider, configPath } = await connection.request('reins/setup/read', { cwd });
  if (key !== 'missing') return;
  const variable = provider.envKey ? `, or set ${provider.envKey}` : '';
  throw new Error(
    `No model is set up yet: ${provider.name} has no key.\nRun "reins login"${remote ? " on the server's machine" : ''}${variable}. Another provider can be chosen in ${configPath}.`,
  );
}

function farewell({ session, composer }: App, { again, remote }: Launch): string[] {
  const unsent = [...session.sending.map(({ text }) => text), composer.text].filter(Boolean).join('\n');
  const { id, turns = [] } = session.hasThread ? session.thread : {};
  return [
    unsent && `Not sent:\n${unsent}\n`,
    remote && runningTurn(turns) && 'The turn goes on at the server.',
    id && turns.length > 0 && `To go on: ${['reins resume', ...[id, ...again].map(shellQuote)].join(' ')}`,
  ].filter((line) => typeof line === 'string' && line !== '') as string[];
}

async function interact(connection: Connection, launch: Launch): Promise<number> {
  const { promise: ended, resolve: quit, reject: fail } = Promise.withResolvers<number>();
  const app = new App(connection, launch, () => quit(0));
  for (const signal of signals) process.once(signal, () => quit(128 + constants.signals[signal]));
  process.on('uncaughtException', (error) => fail(new Error(`Reins has a fault, and stopped.\n${error.stack}`)));
  // A terminal that has gone away fails every read and write.
  for (const stream of [process.stdin, process.stdout]) stream.on('error', () => quit(1));
  connection.listen({ ended: fail });
  app.start().catch(fail);
  try {
    return await ended;
  } finally {
    await app.screen.close();
    for (const line of farewell(app, launch)) console.log(safeText(line));
    if (app.session.isConnected) await app.session.leave();
  }
}

export async function runInterface(launch: Launch): Promise<number> {
  let connection: Connection | undefined;
  try {
    connection = await connect('reins_tui', launch.remote ?? restartingServer(launch.overrides));
    if (!launch.resumes) await requireProvider(connection, launch);
    return await interact(connection, launch);
  } finally {
    await connection?.close();
  }
}
