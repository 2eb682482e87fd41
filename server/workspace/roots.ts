import { homedir, tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { resolveUserPath } from '../config/home';
import { entryAt, existing, isWithin, realLocation } from '../sandbox/paths';
import type { ThreadSettings } from '../store/records';

/** The folders in which a thread's commands are followed, and its own if a copy of that would be a copy of everything. */
export function rootsOf({ cwd, sandbox, roots = [] }: ThreadSettings): { roots: string[]; tooWide: string[] } {
  const home = realLocation(homedir());
  const isTooWide = (root: string) =>
    (dirname(root) === root || isWithin(root, home) || root === realLocation(tmpdir())) && !entryAt(join(root, '.git'));
  // People make caches writable too, such as ~/.cargo. Those are no one's work.
  const isCache = (root: string) => /^(?:\.\w|Library\b|AppData\b)/.test(relative(home, root));

  const own = existing([cwd, ...roots]);
  const more =
    sandbox.type === 'workspaceWrite' ? existing(sandbox.writableRoots.map((root) => resolveUserPath(cwd, root))) : [];
  const all = [...new Set([...own, ...more.filter((root) => !isCache(root))])].filter((root) => !isTooWide(root));
  return {
    roots: all.filter((root) => !all.some((other) => other !== root && isWithin(other, root))),
    tooWide: own.filter(isTooWide),
  };
}
