import { readFileSync, statSync } from 'node:fs';
import { isAbsolute, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { limits } from '../../protocol/limits';

/** Editors spell the address of one file in different ways, so files are compared by path. */
export function pathOf(uri: string): string | undefined {
  try {
    return fileURLToPath(uri);
  } catch {
    return undefined;
  }
}

export function savedText(path: string): string | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= limits.fileBytes ? readFileSync(path, 'utf8') : undefined;
  } catch {
    return undefined;
  }
}

/** The innermost of the folders that hold `path`. */
export const rootOf = (roots: string[], path: string) =>
  roots
    .filter((root) => relative(root, path).split(sep)[0] !== '..' && !isAbsolute(relative(root, path)))
    .sort((a, b) => b.length - a.length)[0];
