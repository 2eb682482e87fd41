import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Result } from '../protocol/methods';

type Use = Result<'reins/storage/read'>['kinds'][number];

/** By the name in the home. The first that matches counts. */
const kinds: [Use['kind'], RegExp][] = [
  ['threads', /^threads\.sqlite/],
  ['snapshots', /^snapshots$/],
  ['journal', /^journal$/],
  ['takenBack', /^taken-back$/],
  ['cache', /^cache$/],
  ['skills', /^skills$/],
  ['other', /^/],
];

export async function diskUse(home: string): Promise<Use[]> {
  const byKind = Map.groupBy(await namesIn(home), (name) => kinds.find(([, pattern]) => pattern.test(name))?.[0]);
  return Promise.all(kinds.map(async ([kind]) => ({ kind, bytes: await sizeOf(home, byKind.get(kind) ?? []) })));
}

/** Links are not followed. Files may vanish while they are counted. */
async function sizeOf(directory: string, names: string[]): Promise<number> {
  let bytes = 0;
  for (const name of names) {
    const path = join(directory, name);
    const stats = await lstat(path).catch(() => undefined);
    bytes += stats?.isDirectory() ? await sizeOf(path, await namesIn(path)) : (stats?.size ?? 0);
  }
  return bytes;
}

const namesIn = (directory: string) => readdir(directory).catch((): string[] => []);
