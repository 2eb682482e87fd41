import { closeSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { TextFile } from '../changes/text-file';
import { reinsHome } from '../config/home';
import { projectDirectories } from '../config/project';
import type { Config } from '../config/schema';
import { messageOf } from '../protocol/errors';
import { limits } from '../protocol/limits';
import { entryAt } from '../sandbox/paths';
import { isPrivate, type Secrecy } from '../sandbox/secrecy';

/** The first that exists in a directory is read. */
const names = ['AGENTS.override.md', 'AGENTS.md'];

/** The AGENTS.md files of the home, and from the repository's root down to each folder. */
export function readInstructions(
  folders: string[],
  config: Config,
  secrecy: Secrecy,
  warn: (message: string) => void,
): string {
  const home = reinsHome();
  const limit = config.project_doc_max_bytes ?? limits.instructionBytes;
  const candidates = [...names, ...(config.project_doc_fallback_filenames ?? [])];
  let room = limit;
  // The nearest is read first, so that it is the last to be cut.
  const sections = [...new Set([home, ...folders.flatMap(projectDirectories)])].toReversed().flatMap((directory) => {
    const path = limit > 0 && firstOf(candidates, directory);
    if (!path) return [];
    try {
      // A repository could link it to one of the user's secrets.
      if (directory !== home && isPrivate(path, secrecy))
        throw new Error('it is a private file, or a link to a private file');
      const { bytes, size } = readStart(path, room);
      if (size > bytes.length)
        warn(`${path} is cut short: the instructions are over ${limit} bytes. project_doc_max_bytes raises that.`);
      room -= bytes.length;
      const file = new TextFile(bytes);
      if (file.isBinary && size === bytes.length) warn(`${path} has NUL bytes, and may be misread. Save it as UTF-8.`);
      else if (!file.isValid && size === bytes.length) warn(`${path} is not UTF-8, so some of its letters are lost.`);
      const text = file.prose.trim();
      return text ? [`From ${path}:\n\n${text}`] : [];
    } catch (error) {
      warn(`${path} is left out: ${messageOf(error)}.`);
      return [];
    }
  });
  return sections.toReversed().join('\n\n');
}

/** Other systems ignore case, so repositories hold every spelling. */
function firstOf(candidates: string[], directory: string): string | undefined {
  let entries: string[] = [];
  try {
    entries = readdirSync(directory);
  } catch {
    // The exact names may still be there.
  }
  return candidates
    .flatMap((name) => [name, ...entries.filter((entry) => entry.toLowerCase() === name.toLowerCase())])
    .map((name) => join(directory, name))
    .find(entryAt);
}

function readStart(path: string, most: number): { bytes: Buffer; size: number } {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error('it is not a file');
  const bytes = Buffer.alloc(Math.min(stats.size, most));
  const file = openSync(path, 'r');
  try {
    return { bytes: bytes.subarray(0, readSync(file, bytes)), size: stats.size };
  } finally {
    closeSync(file);
  }
}
