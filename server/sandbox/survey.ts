// A mount needs a path. So before each action, the patterns are turned into the paths that they match by then.
import { accessSync, constants } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { limits } from '../protocol/limits';
import { descentTest, patternsByBase, patternTest } from './globs';
import { entryAt, outermost } from './paths';
import { protectedNames } from './profile';
import { hardLinked, identityOf, type Secrecy, withLinkTargets } from './secrecy';
import { type Finds, TreeIndex } from './tree-index';

/** With `problem`, not all is hidden that should be, and no command may run. */
export async function surveyDenied(secrecy: Secrecy, folders: string[]): Promise<Secrecy & { problem?: string }> {
  const { denied = [] } = secrecy;
  const matches = await Promise.all(patternsByBase(denied).map(({ base, patterns }) => findMatches(base, patterns)));
  // A command could lock a folder, for the next one to unlock it and read.
  const locked = denied.flatMap(({ base }) => lockedAbove(base) ?? []);
  const found = matches.flatMap(({ paths, closed }) => [...paths, ...closed]);
  const tooMany = `deny_read matches more than ${limits.deniedPaths} paths. Name their folders instead, as each counts once.`;
  const paths = outermost(found);
  if (paths.length > limits.deniedPaths) return { ...secrecy, problem: tooMany };

  const hidden = [...secrecy.hidden, ...locked, ...withLinkTargets(paths)];
  const linked = hardLinked({ ...secrecy, hidden });
  const aliases = linked.size > 0 ? await Promise.all(outermost(folders).map((root) => findNames(root, linked))) : [];
  const surveyed = { ...secrecy, hidden: [...new Set([...hidden, ...aliases.flatMap((finds) => finds.paths)])] };
  if ([...matches, ...aliases].every(({ isWhole }) => isWhole)) return surveyed;
  const tooWide = `deny_read has to be looked for in more than ${limits.deniedFolders} folders. Begin its patterns with a folder, or work in a smaller one.`;
  return { ...surveyed, problem: tooWide };
}

const isSystemView = (root: string, directory: string) => root === sep && /^(?:proc|sys|dev)\/$/.test(directory);

const findMatches = (base: string, patterns: string[]) =>
  TreeIndex.find(base, JSON.stringify(patterns), () => {
    const [matches, descends] = [patternTest(patterns), descentTest(patterns)];
    return {
      wants: (path) => matches.test(path),
      enters: (directory) => descends.test(directory) && !isSystemView(base, directory),
      linkDepth: Math.max(...patterns.map((pattern) => `${pattern}/**`.split('/').indexOf('**'))),
      mostFolders: limits.deniedFolders,
    };
  });

const findNames = (root: string, identities: Set<string>) =>
  TreeIndex.find(root, [...identities].sort().join(), () => ({
    wants(path) {
      const entry = entryAt(join(root, path));
      return entry !== undefined && identities.has(identityOf(entry));
    },
    enters: (directory) => !isSystemView(root, directory),
    mostFolders: limits.deniedFolders,
  }));

function lockedAbove(path: string): string | undefined {
  const parent = dirname(path);
  if (parent === path || entryAt(path)) return undefined;
  if (!entryAt(parent)?.isDirectory()) return lockedAbove(parent);
  try {
    accessSync(parent, constants.X_OK);
    return undefined;
  } catch {
    return parent;
  }
}

/** What is installed there is not the user's, and is most of a tree. */
const dependencies = ['node_modules', '.venv', '__pycache__', '.cache'];

/** The protected names below the folders, as in nested repositories, and the files that `isEnvFile` takes. */
export async function surveyWorkspace(folders: string[], isEnvFile: (name: string) => boolean) {
  const find = (root: string): Promise<Finds> =>
    TreeIndex.find(root, 'workspace', () => ({
      wants: (_, name) => protectedNames.includes(name) || isEnvFile(name),
      enters: (directory, name) => !dependencies.includes(name) && !isSystemView(root, directory),
      mostFolders: limits.watchedIndexFolders,
    }));
  const finds = await Promise.all(outermost(folders).map(find));
  const paths = finds.flatMap((each) => each.paths).sort((a, b) => a.split(sep).length - b.split(sep).length);
  const { guarded = [], envFiles = [] } = Object.groupBy(paths, (path) =>
    protectedNames.some((name) => path.endsWith(sep + name)) ? 'guarded' : 'envFiles',
  );
  return { guarded, envFiles };
}
