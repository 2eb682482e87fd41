import { mkdirSync, mkdtempSync, renameSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** What the user is told of a damaged file. `path` is where it now is. */
export interface DamageNotice {
  summary: string;
  details: string;
  path: string;
}

export type ReportDamage = (notice: DamageNotice) => void;

/** A place for a damaged file of the home, in a new folder, so that nothing there is ever overwritten. */
export function placeAside(path: string, home = dirname(path)): string {
  const all = join(home, 'damaged');
  mkdirSync(all, { recursive: true, mode: 0o700 });
  return join(mkdtempSync(join(all, `${new Date().toISOString().slice(0, 10)}-`)), basename(path));
}

/** Returns where the file now is. */
export function setAside(path: string, home?: string): string {
  const aside = placeAside(path, home);
  renameSync(path, aside);
  return aside;
}
