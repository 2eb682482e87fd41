// Skills, in the format of agentskills.io: a folder with a SKILL.md that opens with its name and description.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { TextFile } from '../changes/text-file';
import { reinsHome, resolveUserPath } from '../config/home';
import { projectDirectories } from '../config/project';
import type { Config } from '../config/schema';
import { messageOf } from '../protocol/errors';
import { limits } from '../protocol/limits';
import { entryAt } from '../sandbox/paths';
import { isPrivate, type Secrecy, secrecyOf } from '../sandbox/secrecy';

export interface Skill {
  name: string;
  description: string;
  path: string;
  scope: 'user' | 'repo';
  enabled: boolean;
}

type Heading = Pick<Skill, 'name' | 'description'>;

/** Skills may be grouped in folders. */
const deepest = 3;

const headings = new Map<string, { stamp: string; heading: Heading }>();

/** The nearest come first, and hide others of the same name from the model. */
export async function findSkills(cwd: string, config: Config, secrecy = secrecyOf({ cwd }, config)) {
  const places = [
    ...projectDirectories(cwd)
      .toReversed()
      .map((directory) => ({ scope: 'repo' as const, root: join(directory, '.agents', 'skills') })),
    ...[join(reinsHome(), 'skills'), join(homedir(), '.agents', 'skills')].map((root) => ({
      scope: 'user' as const,
      root,
    })),
  ];
  const files = new Map(
    places.flatMap(({ scope, root }) => skillFiles(root, deepest).map((path) => [path, scope] as const)),
  );
  const skills: Skill[] = [];
  const errors: { path: string; message: string }[] = [];
  for (const [path, scope] of files) {
    try {
      const heading = await readHeading(path, secrecy);
      skills.push({ ...heading, path, scope, enabled: isEnabled({ ...heading, path }, config) });
    } catch (error) {
      errors.push({ path, message: messageOf(error).split('\n')[0] as string });
    }
  }
  return { skills, errors };
}

export function isEnabled(
  { name, path }: { name?: string | undefined; path?: string | undefined },
  config: Config,
): boolean {
  const concerns = (entry: { name?: string; path?: string }) =>
    entry.path && path
      ? [path, dirname(path)].includes(resolveUserPath('/', entry.path))
      : entry.name !== undefined && entry.name === name;
  return config.skills?.config?.findLast(concerns)?.enabled ?? true;
}

/** A repository could link its SKILL.md to one of the user's secrets. */
function refusePrivate(path: string, secrecy: Secrecy): void {
  if (isPrivate(path, secrecy)) throw new Error('it is a private file, or a link to a private file');
}

export function readSkill(path: string, secrecy: Secrecy): string {
  refusePrivate(path, secrecy);
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > limits.skillBytes)
    throw new Error(`it is not a file of at most ${limits.skillBytes} bytes`);
  return new TextFile(readFileSync(path)).prose;
}

function skillFiles(directory: string, depth: number): string[] {
  if (!entryAt(directory)) return [];
  try {
    const entries = readdirSync(directory, { withFileTypes: true });
    const own = entries.find(({ name }) => name.toLowerCase() === 'skill.md');
    if (own) return [join(directory, own.name)];
    const folders = entries.filter(
      (entry) => depth > 0 && !entry.isFile() && !entry.name.startsWith('.') && entry.name !== 'node_modules',
    );
    return folders.flatMap(({ name }) => skillFiles(join(directory, name), depth - 1)).sort();
  } catch {
    return [];
  }
}

async function readHeading(path: string, secrecy: Secrecy): Promise<Heading> {
  refusePrivate(path, secrecy);
  const { ino, ctimeMs, size } = statSync(path);
  const stamp = `${ino}/${ctimeMs}/${size}`;
  const known = headings.get(path);
  if (known?.stamp === stamp) return known.heading;

  const { parseHeading } = await import('./front-matter');
  const heading = parseHeading(readSkill(path, secrecy), basename(dirname(path)));
  headings.set(path, { stamp, heading });
  return heading;
}
