// Reading, listing and searching, with no shell and no question. Clients show them as commands that read.

import { statSync } from 'node:fs';
import { basename, dirname, matchesGlob, relative } from 'node:path';
import * as z from 'zod/mini';
import { noBytes, readState } from '../changes/file-state';
import { linesOf } from '../changes/replace-text';
import { TextFile } from '../changes/text-file';
import { shellQuote } from '../client/shell-quote';
import { resolveUserPath } from '../config/home';
import { masked } from '../masking/known-secrets';
import { learnStates } from '../masking/sources';
import { judgeRead } from '../policy/policy';
import { messageOf } from '../protocol/errors';
import type { CommandAction } from '../protocol/items';
import { limits } from '../protocol/limits';
import { resolveModelPath } from '../sandbox/model-paths';
import { existing, isWithin, realLocation } from '../sandbox/paths';
import { privacyTest } from '../sandbox/secrecy';
import { withCommandItem } from './command-item';
import { permissionsOf, refuseIfDenied } from './gate';
import { ripgrep } from './ripgrep';
import { always, defineTool, optional, type ToolContext } from './tool';

const defaultLines = 1000;
const longestLine = 2000;
const mostResults = 300;
const longestMatch = 300;

/** Runs `read` on the real location of `path`, if the agent may see it. */
function reading(
  context: ToolContext,
  path: string,
  action: CommandAction,
  read: (location: string) => string | Promise<string>,
) {
  return withCommandItem(
    context,
    { command: action.command, cwd: context.settings.cwd, commandActions: [action] },
    async (item) => {
      const named = resolveModelPath(context.settings.cwd, path);
      refuseIfDenied(judgeRead(permissionsOf(context), named));
      const location = realLocation(named);
      if (!statSync(location, { throwIfNoEntry: false })) throw new Error(`There is no file or directory ${path}.`);
      const output = await read(location);
      return {
        item: {
          ...item,
          commandActions: [action.type === 'read' ? { ...action, path: named } : action],
          status: 'completed',
          exitCode: 0,
          aggregatedOutput: output,
          durationMs: Date.now() - item.startedAtMs,
        },
        output,
      };
    },
  );
}

const commandLine = (...words: (string | undefined)[]) =>
  words.flatMap((word) => (word ? shellQuote(word) : [])).join(' ');

export const readFile = defineTool(
  {
    name: 'read_file',
    description: 'Reads a text file. Each line starts with its number and a tab, which are not part of the file.',
    onlyReads: always,
    arguments: z.object({
      path: z.string(),
      offset: optional(z.number(), 'The first line, from 1.'),
      limit: optional(z.number(), 'How many lines.'),
    }),
  },
  ({ path, offset = 1, limit = defaultLines }, context) => {
    const action = {
      type: 'read',
      command: commandLine('read', path),
      name: basename(path),
      path: resolveUserPath(context.settings.cwd, path),
    } as const;
    return reading(context, path, action, async (location) =>
      numbered(await readText(location, path, context), Math.max(1, Math.floor(offset)), Math.max(1, limit)),
    );
  },
);

/** With the user's unsaved changes, as a patch will find it. */
async function readText(location: string, path: string, { changes }: ToolContext): Promise<string[]> {
  try {
    const disk = readState(location);
    const unsaved = await changes.files.buffers.read(location, disk);
    const state = unsaved?.state ?? disk;
    learnStates(location, state);
    const file = new TextFile(state?.bytes ?? noBytes);
    if (file.isBinary) throw new Error('it is not a text file');
    return linesOf(masked(file.text));
  } catch (error) {
    throw new Error(`${path}: ${messageOf(error)}.`);
  }
}

const cut = (line: string, length: number) =>
  line.length > length ? `${line.slice(0, length).toWellFormed()}[… line cut]` : line;

function numbered(lines: string[], first: number, count: number): string {
  if (first > lines.length)
    return lines.length === 0 ? 'The file is empty.' : `The file has only ${lines.length} lines.`;
  let [text, number] = ['', first];
  for (; number <= lines.length && number < first + count && text.length < limits.modelOutputBytes; number++) {
    const line = lines[number - 1] as string;
    text += `${number}\t${cut(line, longestLine)}\n`;
  }
  return number > lines.length ? text : `${text}[The file has ${lines.length} lines. Go on with offset ${number}.]`;
}

const place = {
  path: optional(z.string(), 'Defaults to the whole workspace.'),
  glob: optional(z.string(), 'Only files that match, such as *.ts.'),
};

export const listFiles = defineTool(
  {
    name: 'list_files',
    description: 'Lists the files under a directory, without those that git ignores.',
    onlyReads: always,
    arguments: z.object(place),
  },
  ({ path, glob }, context) =>
    reading(
      context,
      path ?? '.',
      { type: 'listFiles', command: commandLine('list', path ?? '.', glob), path: path ?? '.' },
      (location) => findInAll(['--files'], placesOf(location, path, context), glob, context),
    ),
);

export const search = defineTool(
  {
    name: 'search',
    description: 'Searches the text of files with ripgrep, and returns path:line:text for each match.',
    onlyReads: always,
    arguments: z.object({
      pattern: z.string().check(z.describe('A regular expression. (?i) ignores case.')),
      ...place,
    }),
  },
  ({ pattern, path: given, glob }, context) => {
    const path = given ?? '.';
    const args = [
      '--null',
      '--with-filename',
      '--line-number',
      '--no-heading',
      // Far more than is shown, so that no secret is cut in two before it is masked.
      '--max-columns=10000',
      '--max-columns-preview',
      `--regexp=${pattern}`,
    ];
    const action = {
      type: 'search',
      command: commandLine('search', pattern, path, glob),
      query: pattern,
      path,
    } as const;
    return reading(context, path, action, (location) =>
      findInAll(args, placesOf(location, given, context), glob, context),
    );
  },
);

/** A glob that ripgrep is given as such would bring back ignored files. As a file type, it can only narrow the search. */
function globFilter(glob: string | undefined): { args: string[]; accepts(path: string): boolean } {
  if (!glob || glob.startsWith('!')) return { args: glob ? [`--glob=${glob}`] : [], accepts: always };
  const name = /(?:^|\/)((?:[^/{}:]|\{[^/{}:]*\})+)$/.exec(glob)?.[1];
  const pattern = glob.replace(/^\.?\//, '');
  return {
    args: name ? [`--type-add=wanted:${name}`, '--type=wanted'] : [],
    accepts: (path) => name === pattern || `**/${name}` === pattern || matchesGlob(path, pattern),
  };
}

const placesOf = (location: string, given: string | undefined, { settings }: ToolContext) =>
  given ? [location] : [location, ...existing(settings.roots ?? []).filter((root) => !isWithin(location, root))];

async function findInAll(
  args: string[],
  locations: string[],
  glob: string | undefined,
  context: ToolContext,
): Promise<string> {
  const found = await Promise.all(locations.map((location) => find(args, location, glob, context)));
  return found.filter(Boolean).join('\n') || 'Nothing was found.';
}

async function find(args: string[], location: string, glob: string | undefined, context: ToolContext): Promise<string> {
  const isPrivate = privacyTest(permissionsOf(context).secrecy);
  const cwd = realLocation(context.settings.cwd);
  const filter = globFilter(glob);
  const results: { path: string; rest: string }[] = [];
  let size = 0;
  const directory = statSync(location).isDirectory() ? location : dirname(location);
  const whole = await ripgrep([...args, ...filter.args, '--', location], directory, context.signal, (line) => {
    const [path = '', match] = line.split('\0');
    // A search from above can pass through the credentials. What has no path of ours is the rest of an odd name.
    if (!isWithin(location, path) || isPrivate(path)) return true;
    if (!filter.accepts(relative(directory, path))) return true;
    if (results.length === mostResults || size > limits.modelOutputBytes) return false;
    const rest = match ? `:${cut(masked(match.trimEnd()), longestMatch)}` : '';
    results.push({
      path: isWithin(cwd, path) ? relative(cwd, path) : path,
      rest,
    });
    size += path.length + rest.length;
    return true;
  });
  const lines = results
    .sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path))
    .map(({ path, rest }) => path + rest);
  return [...lines, ...(whole ? [] : ['[There is more. Narrow the path, the glob or the pattern.]'])].join('\n');
}
