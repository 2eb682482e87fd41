// What the modes share that offer Reins through another protocol, on standard input and output.
import type { Connection } from '../client/connection';
import { type ServeInProcess, stopSignal } from '../command-line';
import { withConnection } from './servers';

/** Serves until `work` ends or a signal comes. Either way, the running turns are saved as interrupted. */
export async function runBridge(
  name: string,
  dial: () => ReturnType<ServeInProcess>,
  work: (connection: Connection) => Promise<unknown>,
): Promise<number> {
  const signalled = stopSignal();
  await withConnection(name, { dial }, (connection) => Promise.race([work(connection), signalled]));
  return 0;
}
