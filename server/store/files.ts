import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { realLocation } from '../sandbox/paths';
import { newToken } from '../transport/tokens';

/** A reader, or a crash, finds the old content or the new and never a part. A link stays a link. A new file is private. */
export function replaceFile(path: string, content: string | Buffer): void {
  const target = realLocation(path);
  mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  const draft = `${target}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, content, { mode: statSync(target, { throwIfNoEntry: false })?.mode ?? 0o600, flush: true });
    renameOver(draft, target);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Windows refuses while another program has either file open, as a virus scanner has for a moment. */
function renameOver(draft: string, target: string, triesLeft = process.platform === 'win32' ? 20 : 0): void {
  try {
    renameSync(draft, target);
  } catch (error) {
    if (triesLeft === 0 || !/^(?:EPERM|EACCES|EBUSY)$/.test(`${(error as NodeJS.ErrnoException).code}`)) throw error;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
    renameOver(draft, target, triesLeft - 1);
  }
}

/** A secret that is made at first use, and stays the same until its file is deleted. */
export function keptSecret(path: string): string {
  const kept = existsSync(path) && readFileSync(path, 'utf8').trim();
  if (kept) return kept;
  const secret = newToken();
  replaceFile(path, `${secret}\n`);
  return secret;
}
