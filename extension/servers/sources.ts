import { homedir } from 'node:os';
import type { ConnectionOptions } from '../../server/client/connection';
import { messageOf } from '../../server/protocol/errors';
import { describeAddress, parseAddress } from '../../server/transport/address';
import { spawnLink } from '../../server/transport/child';
import { dial } from '../../server/transport/dial';
import { reinsHome, type ServerChoice } from './choice';
import { KeptServer } from './kept-server';
import { bundledOptions, type Log } from './processes';

export interface Source extends Omit<ConnectionOptions, 'clientInfo'> {
  /** For a server of ours that does not end with its link. */
  stop?(): Promise<void>;
}

interface Surroundings {
  log: Log;
  /** This window has had no server yet. */
  isFirst: boolean;
  tokenFor(address: string): PromiseLike<string | undefined>;
}

/** How to come by a link to the server that the settings name. */
export function sourceOf(choice: ServerChoice, { log, isFirst, tokenFor }: Surroundings): Source {
  const logOutput = (text: string) => log.warn(text.trimEnd());
  if (choice.type === 'remote')
    return {
      async dial() {
        const address = parseAddress(choice.address, reinsHome());
        log.info(`Connecting to ${describeAddress(address)}`);
        return dial(address, await tokenFor(choice.address));
      },
      reconnectMs: Number.POSITIVE_INFINITY,
    };

  log.info(`Starting ${choice.type === 'program' ? choice.path : `${choice.script} on Node ${process.versions.node}`}`);
  if (choice.type === 'program')
    return { dial: () => spawnLink(choice.path, ['app-server'], { cwd: homedir(), log: logOutput }) };

  const child = () =>
    spawnLink(process.execPath, [choice.script, 'app-server'], { ...bundledOptions(), log: logOutput });
  if (choice.type === 'bundled') return { dial: child };

  const kept = new KeptServer(choice.script, choice.files, log);
  return {
    // The home may have too long a path for a socket, or be on a file system that has none.
    dial: () =>
      kept.attach(isFirst).catch((error) => {
        log.warn(`The server cannot be kept running, so a reload will stop its turns. ${messageOf(error)}`);
        return child();
      }),
    stop: () => kept.stop(),
  };
}
