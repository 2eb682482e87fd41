// Files of our own that are mounted into the sandbox for the sake of `deny_read`.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { reinsHome } from '../config/home';
import { projectDirectories } from '../config/project';
import { replaceFile } from '../store/files';
import type { Glob } from './globs';
import { isWithin, realLocation } from './paths';

export function fileWith(text: string): string {
  const path = join(reinsHome(), 'cache', 'sandbox', createHash('sha256').update(text).digest('hex'));
  if (existsSync(path)) return path;
  mkdirSync(dirname(path), { recursive: true });
  replaceFile(path, text);
  return path;
}

/**
 * To git, a hidden file has been emptied, and a plain `git diff` would print every line that it had. These attributes
 * make git say no more than that it differs. They take the place of the user's own, so they begin with those.
 */
export function gitAttributes(denied: Glob[], cwd: string): string {
  const [root] = projectDirectories(realLocation(cwd));
  const own = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'attributes');
  const lines = denied.flatMap(({ base, pattern }) => {
    if (!isWithin(root, base)) return pattern.startsWith('**/') && isWithin(base, root) ? pattern : [];
    return join('/', relative(root, base).replace(/[*?[\\]/g, '\\$&'), pattern);
  });
  const marks = lines.flatMap((line) => [line, `${line}/**`]).map((line) => `${JSON.stringify(line)} -diff\n`);
  return `${existsSync(own) ? readFileSync(own, 'utf8') : ''}\n${marks.join('')}`;
}
