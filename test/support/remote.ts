import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { reins } from './server';
import type { World } from './world';

/** The built server, listening. `token` is the one that it has made, if it has. */
export async function startListener(world: World, address = 'ws://127.0.0.1:0', ...args: string[]) {
  const [program, ...rest] = [...world.through, process.execPath, reins, 'app-server', '--listen', address, ...args];
  const child = spawn(program, rest, { cwd: world.root, env: world.env });
  const exited = once(child, 'close');
  const stop = async (signal: NodeJS.Signals = 'SIGTERM') => {
    child.kill(signal);
    await exited;
  };
  onTestFinished(() => stop());
  let said = '';
  const url = await new Promise<string>((resolve, reject) => {
    child.stderr.on('data', (chunk) => {
      said += chunk;
      const [, found] = /^Listening on (.+)\n/m.exec(said) ?? [];
      if (found) resolve(found);
    });
    exited.then(() => reject(new Error(said)));
  });
  const makesToken = url.startsWith('ws:') && !args.some((arg) => arg.startsWith('--ws-token'));
  const token = makesToken ? readFileSync(join(world.home, 'server-token'), 'utf8').trim() : undefined;
  return { url, token, child, exited, stop, said: () => said };
}

/** Stands between clients and a listener, as a network that can fail. */
export async function startRelay(target: string) {
  const sockets = new Set<Socket>();
  const relay = {
    url: '',
    connections: 0,
    /** While set, nothing gets through. */
    isDown: false,
    /** For each new connection: after how many bytes, in both directions together, it is cut. */
    budget: () => Number.POSITIVE_INFINITY,
    /** While set, what goes that way is lost. `dropped` counts the bytes. */
    drops: undefined as 'toServer' | 'toClient' | undefined,
    dropped: 0,
    cut() {
      for (const socket of sockets) socket.destroy();
    },
  };
  const server = createServer({ noDelay: true }, (near) => {
    if (relay.isDown) return void near.destroy();
    relay.connections++;
    const far = connect({ port: Number(new URL(target).port), host: '127.0.0.1', noDelay: true });
    let left = relay.budget();
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on('error', () => {});
      from.on('close', () => sockets.delete(from) && to.end());
      from.on('data', (chunk: Buffer) => {
        if (relay.drops === (from === near ? 'toServer' : 'toClient')) relay.dropped += chunk.length;
        else if (left > 0) to.write(chunk.subarray(0, Math.min(left, chunk.length)));
        left -= chunk.length;
        if (left <= 0) for (const socket of [near, far]) socket.end();
      });
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  relay.url = `ws://127.0.0.1:${server.address().port}`;
  onTestFinished(() => {
    server.close();
    relay.cut();
  });
  return relay;
}
