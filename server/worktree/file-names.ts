import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { invalidRequest } from '../protocol/errors';
import { limits } from '../protocol/limits';
import type { IgnoreRules } from '../workspace/ignore-rules';

export const isGits = (name: string) => name.toLowerCase().split('/').includes('.git');

/** The files and links under `root`, named with forward slashes. With `rules`, only those that are not ignored. */
export async function fileNames(root: string, rules?: IgnoreRules): Promise<string[]> {
  const names: string[] = [];
  const queue = [{ directory: '', above: rules }];
  for (const { directory, above } of queue) {
    const within = above?.enter(root, directory);
    const isIgnored = within?.test();
    for (const entry of await readdir(join(root, directory), { withFileTypes: true })) {
      const name = directory + entry.name + (entry.isDirectory() ? '/' : '');
      if (isGits(entry.name) || isIgnored?.(name)) continue;
      if (entry.isDirectory()) queue.push({ directory: name, above: within });
      else if (entry.isFile() || entry.isSymbolicLink()) names.push(name);
    }
    if (names.length > limits.snapshotEntries)
      throw invalidRequest(`${root} has over ${limits.snapshotEntries} files that are not ignored.`);
  }
  return names;
}
