import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { realLocation } from '../sandbox/paths';

/** A reader, or a crash, finds the old content or the new and never a part. A link stays a link. A new file is private. */
export function replaceFile(path: string, text: string): void {
  const target = realLocation(path);
  mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  const draft = `${target}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, text, { mode: statSync(target, { throwIfNoEntry: false })?.mode ?? 0o600, flush: true });
    renameSync(draft, target);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** A secret that is made at first use, and stays the same until its file is deleted. */
export function keptSecret(path: string): string {
  const kept = existsSync(path) && readFileSync(path, 'utf8').trim();
  if (kept) return kept;
  const secret = randomBytes(32).toString('base64url');
  replaceFile(path, `${secret}\n`);
  return secret;
}
