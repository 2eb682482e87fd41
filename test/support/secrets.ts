import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Server } from './server';

/** All that the model, the client and the log have got. */
export const told = ({ world, seen, stderr }: Server) =>
  JSON.stringify([world.model.requests.map(({ body }) => body), seen, stderr]);

/** Ends the server. Looks in every file of its home too. */
export async function expectNowhere(server: Server, secret: RegExp): Promise<void> {
  await server.stop();
  expect(told(server).match(new RegExp(`.{0,200}(?:${secret.source})`))?.[0]).toBeUndefined();
  const files = readdirSync(server.world.home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !['secrets.json', 'config.toml'].includes(entry.name))
    // Compiled code holds random bytes, among which a short text turns up by chance.
    .filter(({ parentPath }) => !parentPath.startsWith(join(server.world.home, 'cache', process.version)))
    .map(({ parentPath, name }) => join(parentPath, name));
  expect(files.filter((path) => secret.test(readFileSync(path, 'latin1')))).toEqual([]);
}
