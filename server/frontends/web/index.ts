import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { parseCommandLine, type ServeInProcess, stopSignal, UsageError } from '../../command-line';
import { ensureHome } from '../../config/home';
import { messageOf } from '../../protocol/errors';
import type { BackendInfo } from '../../protocol/web';
import { keptSecret } from '../../store/files';
import { tryLock } from '../../store/locks';
import { isLoopback } from '../../transport/address';
import { withConnection } from '../servers';
import { api } from './api';
import { guard } from './guard';
import { makeRunner, runnerOptions, runnerUsage } from './runners';
import { site } from './site';
import { Slots } from './slots';
import { Tasks } from './tasks';

export const usage = `Usage: reins web [OPTIONS]

Serves Reins to a browser. Tasks go on after the tab closes.

  --port N                The port, by default 4700. With 0, any free one.
  --host ADDRESS          The address to listen on, by default 127.0.0.1. Any other needs --public-url.
  --public-url URL        Where browsers reach it, behind a proxy with TLS.
  --max-running N         How many tasks have a server at once, by default 4. The others queue.
  --idle-seconds N        When an idle task's server is stopped, by default after 300.
${runnerUsage}`;

const options = {
  ...runnerOptions,
  port: { type: 'string', default: '4700' },
  host: { type: 'string', default: '127.0.0.1' },
  'public-url': { type: 'string' },
  'max-running': { type: 'string', default: '4' },
  'idle-seconds': { type: 'string', default: '300' },
} as const;

export async function run(args: string[], serve: ServeInProcess): Promise<number> {
  const { values, overrides } = parseCommandLine(args, options);
  const whole = (name: 'port' | 'max-running' | 'idle-seconds', least: number) => {
    if (/^\d+$/.test(values[name]) && Number(values[name]) >= least) return Number(values[name]);
    throw new UsageError(`--${name} takes a whole number from ${least} up.`);
  };
  const [port, slots] = [whole('port', 0), new Slots(whole('max-running', 1), whole('idle-seconds', 1) * 1000)];
  const { host, 'public-url': givenUrl } = values;
  const publicUrl = givenUrl === undefined ? undefined : URL.parse(givenUrl);
  if (publicUrl === null || (publicUrl && (!/^https?:$/.test(publicUrl.protocol) || publicUrl.pathname !== '/')))
    throw new UsageError('--public-url takes an address with no path, such as https://reins.example.com.');
  const ownUrl = URL.parse(`http://${host.includes(':') ? `[${host}]` : host}`);
  if (!ownUrl || (!isLoopback(ownUrl) && !publicUrl))
    throw new UsageError(
      'Other machines could reach that --host. Put TLS in front of it, and name that with --public-url.',
    );

  const folder = realpathSync('.');
  return withConnection('reins_web', { dial: () => serve(overrides) }, async (backend) => {
    backend.onSetupWarning((warning) => console.error(`reins: ${warning}`));
    const runner = makeRunner(values, { folder, overrides, backend });
    const info: BackendInfo = { runner: values.runner as BackendInfo['runner'], folder, mostRunning: slots.size };
    // Tasks that work in a folder belong to the backend that is started there.
    const suffix = runner.sharesFolder ? `-${createHash('sha256').update(folder).digest('hex').slice(0, 12)}` : '';
    const directory = join(ensureHome(), 'web', info.runner + suffix);
    const lock = tryLock(join(directory, 'lock'));
    if (!lock) throw new Error(`Another "reins web" is serving the tasks in ${directory}.`);
    await runner.open?.();

    const server = createServer({ noDelay: true });
    await once(server.listen(port, host), 'listening').catch((error) => {
      throw new Error(`Cannot listen on port ${port}: ${messageOf(error)}`);
    });
    ownUrl.port = String((server.address() as AddressInfo).port);
    const loopbacks = ['localhost', '127.0.0.1', '[::1]'].map((name) => new URL(`http://${name}:${ownUrl.port}`));
    const origins = [publicUrl ?? ownUrl, ...loopbacks];
    const token = keptSecret(join(directory, 'token'));
    const tasks = new Tasks(join(directory, 'tasks'), folder, runner, slots);
    server.on('request', getRequestListener(site(guard(token, origins), api(tasks, backend, info)).fetch));
    console.log(`${(publicUrl ?? ownUrl).origin}/?token=${token}`);

    await stopSignal();
    server.close();
    await tasks.close();
    lock.close();
    return 0;
  });
}
