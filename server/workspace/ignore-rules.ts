import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { projectDirectories } from '../config/project';
import { limits } from '../protocol/limits';
import { entryAt } from '../sandbox/paths';

/** Ignored even where no file says so. */
const alwaysIgnored = 'node_modules/\n__pycache__/\n.venv/\n.mypy_cache/\n.pytest_cache/\n.ruff_cache/\n.DS_Store';

const matcher = () => ignore({ ignoreCase: process.platform !== 'linux', allowRelativePaths: true });

interface Layer {
  rules: Ignore;
  /** Whatever any of the rules matches, this matches too. It spares most paths the rules, which are tried one by one. */
  sieve: RegExp;
  /** Turns a path from the root into one from the ignore file: so much comes off its start, and then `prefix` goes on. */
  skip: number;
  prefix: string;
}

/** Git's ignore rules as they hold in one directory, with or without a repository. Directories end in a slash. */
export class IgnoreRules {
  /** The innermost layer comes first. */
  private constructor(private readonly layers: Layer[]) {}

  /** What holds at the root before its own `.gitignore` is read. */
  static above(root: string): IgnoreRules {
    const [top, ...below] = projectDirectories(root);
    const from = (directory: string) => `${relative(directory, root).replaceAll(sep, '/')}/`.replace(/^\/$/, '');
    const configHome = process.env.XDG_CONFIG_HOME || join(homedir(), '.config');
    const outer = [
      ...[top, ...below]
        .slice(0, -1)
        .reverse()
        .map((directory) => layerFrom(join(directory, '.gitignore'), 0, from(directory))),
      layerFrom(join(top, '.git', 'info', 'exclude'), 0, from(top)),
    ].flat();
    // A project inside a repository of dotfiles is often ignored by it as a whole.
    const hidesRoot = outer.some(({ rules, prefix }) => prefix && rules.ignores(prefix));
    return new IgnoreRules([
      ...(hidesRoot ? [] : outer),
      ...layerFrom(join(configHome, 'git', 'ignore'), 0, ''),
      layerOf(alwaysIgnored, 0, ''),
    ]);
  }

  /** With the `.gitignore` of a directory, which is named from the root. */
  enter(root: string, directory: string): IgnoreRules {
    return new IgnoreRules([...layerFrom(join(root, directory, '.gitignore'), directory.length, ''), ...this.layers]);
  }

  /** For one directory's entries. The library remembers every path that it is asked about, so each gets its own. */
  test(): (path: string) => boolean {
    const layers = this.layers.map((layer) => ({ ...layer, rules: matcher().add(layer.rules) }));
    return (path) => {
      for (const { rules, sieve, skip, prefix } of layers) {
        const name = prefix + path.slice(skip);
        if (!sieve.test(name)) continue;
        const { ignored, unignored } = rules.test(name);
        if (ignored || unignored) return ignored;
      }
      return false;
    };
  }
}

function layerOf(text: string, skip: number, prefix: string): Layer {
  // Each becomes a regular expression, and a very long one would not compile.
  const patterns = text
    .split(/\r?\n/)
    .filter((line) => line.trim() && !line.startsWith('#') && line.length <= limits.ignoreRuleChars);
  const longestPlainRun = (pattern: string) =>
    (pattern.replace(/\[.*\]/, '*').match(/[\w.-]+/g) ?? []).reduce((a, b) => (b.length > a.length ? b : a), '');
  const runs = patterns.map((pattern) => longestPlainRun(pattern).replaceAll('.', '\\.'));
  const sieve = new RegExp(runs.length > 0 ? runs.join('|') : '(?!)', 'i');
  return { rules: matcher().add(patterns), sieve, skip, prefix };
}

function layerFrom(path: string, skip: number, prefix: string): Layer[] {
  const entry = entryAt(path);
  if (!entry?.isFile() || entry.size > limits.ignoreFileBytes) return [];
  try {
    return [layerOf(new TextDecoder().decode(readFileSync(path)), skip, prefix)];
  } catch {
    return [];
  }
}
