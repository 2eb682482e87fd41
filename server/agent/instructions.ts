import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { TextFile } from '../changes/text-file';
import { reinsHome } from '../config/home';
import { projectDirectories } from '../config/project';
import type { Config } from '../config/schema';
import { messageOf } from '../protocol/errors';
import { limits } from '../protocol/limits';
import { entryAt } from '../sandbox/paths';
import { isPrivate, type Secrecy } from '../sandbox/secrecy';

/** The first that exists in a directory is read. Other systems ignore case, so repositories hold all of these. */
const names = ['AGENTS.override.md', 'agents.override.md', 'AGENTS.md', 'agents.md', 'Agents.md', 'AGENTS.MD'];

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
    const path = limit > 0 && candidates.map((name) => join(directory, name)).find(entryAt);
    if (!path) return [];
    try {
      // A repository could link it to one of the user's secrets.
      if (directory !== home && isPrivate(path, secrecy))
        throw new Error('it is a private file, or a link to a private file');
      const { bytes, size } = readStart(path, room);
      if (size > bytes.length)
        warn(`${path} is cut short: the instructions are over ${limit} bytes. project_doc_max_bytes raises that.`);
      room -= bytes.length;
      const text = new TextFile(bytes).text.replaceAll('\r\n', '\n').trim();
      return text ? [`From ${path}:\n\n${text}`] : [];
    } catch (error) {
      warn(`${path} is left out: ${messageOf(error)}.`);
      return [];
    }
  });
  return sections.toReversed().join('\n\n');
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
