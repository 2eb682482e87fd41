import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { UsageError } from '../../command-line';
import type { UserInput } from '../../protocol/items';
import { limits } from '../../protocol/limits';

/** A remote server cannot read our files. It tells the format from the bytes. */
export function imageInput(path: string, isRemote: boolean): UserInput {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new UsageError(`There is no image ${resolve(path)}.`);
  if (stats.size > limits.imageBytes) throw new UsageError(`${path} is over the limit of ${limits.imageBytes} bytes.`);
  return isRemote
    ? { type: 'image', url: `data:;base64,${readFileSync(path, 'base64')}` }
    : { type: 'localImage', path: resolve(path) };
}
