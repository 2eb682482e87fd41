// What the modes share that offer Reins through another protocol, on standard input and output.
import type { Connection } from '../client/connection';
import type { ServeInProcess } from '../command-line';
import { withConnection } from './servers';

/** Serves until `work` ends or a signal comes. Either way, the running turns are saved as interrupted. */
export async function runBridge(
  name: string,
  dial: () => ReturnType<ServeInProcess>,
  work: (connection: Connection) => Promise<unknown>,
): Promise<number> {
  // The handlers stay: a host that has closed our input soon sends a signal too, which must not cut the saving short.
  const signalled = new Promise((resolve) =>
    process.on('SIGTERM', resolve).on('SIGINT', resolve).on('SIGHUP', resolve),
  );
  await withConnection(name, { dial }, (connection) => Promise.race([work(connection), signalled]));
  return 0;
}
