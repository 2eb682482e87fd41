// The patterns of `deny_read`. What matches a folder matches all that is in it.
import { isAbsolute, join, sep } from 'node:path';
import { resolveUserPath } from '../config/home';
import { isWithin, realLocation } from './paths';

export interface Glob {
  /** The part without wildcards, with its links resolved. */
  base: string;
  /** The rest, with forward slashes and no braces. Empty if `base` itself is meant. */
  pattern: string;
}

/** As in .gitignore, a bare name holds at any depth. A relative pattern holds in each of `folders`. */
export function globsOf(written: string, folders: string[]): Glob[] {
  const braces = /\{([^{}]*,[^{}]*)\}/.exec(written);
  if (braces?.[1])
    return braces[1].split(',').flatMap((choice) =>
      globsOf(
        written.replace(braces[0], () => choice),
        folders,
      ),
    );
  const text = written.replaceAll(sep, '/');
  const isRooted = isAbsolute(text) || /^~(?:$|\/)/.test(text);
  const names = (isRooted || /\/./.test(text) ? text : `**/${text}`).replace(/(?<=.)(?:\/\*\*|\/)+$/, '').split('/');
  const firstWild = names.findIndex((name) => /[*?[\\]/.test(name));
  const fixed = names.splice(0, firstWild < 0 ? names.length : firstWild).join('/');
  return (isRooted ? [sep] : folders).map((folder) => ({
    base: realLocation(resolveUserPath(folder, fixed)),
    pattern: names.join('/'),
  }));
}

const literal = (text: string) => text.replace(/[^\w\u0080-\uffff]/g, '\\$&');

/** Brackets also stand for themselves, as in the folder `[id]` of a web project. */
const nameSource = (name: string) =>
  name.replace(/\*+|\?|\[([!^]?)((?:\w-\w|[\w.])+)\]|\\?(.)/gs, (token, not, set, plain) => {
    if (set) return `(?:[${not && '^/'}${set}]|${literal(token)})`;
    return plain ? literal(plain) : token === '?' ? '[^/]' : '[^/]*';
  });

const flags = process.platform === 'linux' ? 's' : 'si';

/** For paths from the base. */
export function patternTest(patterns: string[]): RegExp {
  const sourceOf = (pattern: string) =>
    pattern
      .split('/')
      .map((name) => (name === '**' ? '(?:[^/]+/)*' : `${nameSource(name)}/`))
      .join('')
      .replace(/\/$/, '(?:/|$)');
  return new RegExp(`^(?:${patterns.map(sourceOf).join('|')})`, flags);
}

/** Whether a directory, named from the base and with its last slash, could hold a match. */
export function descentTest(patterns: string[]): RegExp {
  const sourceOf = (pattern: string) =>
    pattern.split('/').reduceRight((rest, name) => (name === '**' ? '.*' : `(?:${nameSource(name)}/${rest})?`), '');
  return new RegExp(`^(?:${patterns.map(sourceOf).join('|')})$`, flags);
}

/** The patterns of those that have wildcards, by their base. */
export const patternsByBase = (globs: Glob[]) =>
  [
    ...Map.groupBy(
      globs.filter(({ pattern }) => pattern),
      ({ base }) => base,
    ),
  ].map(([base, group]) => ({ base, patterns: [...new Set(group.map(({ pattern }) => pattern))] }));

export function globTest(globs: Glob[]): (location: string) => boolean {
  const whole = globs.filter(({ pattern }) => !pattern);
  const wild = patternsByBase(globs).map(({ base, patterns }) => [join(base, sep), patternTest(patterns)] as const);
  return (location) =>
    whole.some(({ base }) => isWithin(base, location)) ||
    wild.some(
      ([base, test]) => location.startsWith(base) && test.test(location.slice(base.length).replaceAll(sep, '/')),
    );
}
