import { isUtf8 } from 'node:buffer';
import { type FileState, hasContent, sameContent } from './file-state';
import { binaryPatch } from './git-binary';
import { lineEdits, splitLines, withLines } from './line-diff';
import { TextFile } from './text-file';
import { type Splice, unifiedHunks } from './unified-diff';

export interface Side {
  /** With forward slashes. */
  name: string;
  state: FileState;
}

const modeOf = (state: FileState) =>
  state?.kind === 'link' ? '120000' : (state?.mode ?? 0) & 0o100 ? '100755' : '100644';

/** One file's part of a git diff. `known` are its hunks, where the caller has them already. */
export const gitDiff = (from: Side, to: Side, known?: string) => diffOf(from, to, false, known);

/** The same, but it carries the bytes of files that are not UTF-8 text, for `git apply`. */
export const exactGitDiff = (name: string, before: FileState, after: FileState) =>
  diffOf({ name, state: before }, { name, state: after }, true);

const isPlainText = (state: FileState) => !state || (isUtf8(state.bytes) && !state.bytes.includes(0));

function diffOf(from: Side, to: Side, isExact: boolean, known?: string): string {
  const [before, after] = [from, to].map(({ state }) => (hasContent(state) ? state : null)) as [FileState, FileState];
  // Git has no way to say that a file became a link.
  if (before && after && before.kind !== after.kind)
    return diffOf(from, { ...from, state: null }, isExact) + diffOf({ ...to, state: null }, to, isExact);
  const [a, b] = [quoted(`a/${from.name}`), quoted(`b/${to.name}`)];
  const header: string[] = [];
  if (!before && after) header.push(`new file mode ${modeOf(after)}`);
  else if (before && !after) header.push(`deleted file mode ${modeOf(before)}`);
  else if (modeOf(before) !== modeOf(after)) header.push(`old mode ${modeOf(before)}`, `new mode ${modeOf(after)}`);
  if (from.name !== to.name) header.push(`rename from ${quoted(from.name)}`, `rename to ${quoted(to.name)}`);

  if (isExact && !sameContent(before, after) && !(isPlainText(before) && isPlainText(after)))
    return `diff --git ${a} ${b}\n${[...header, binaryPatch(before?.bytes, after?.bytes)].join('\n')}\n`;

  const hunks = known ?? (sameContent(before, after) ? '' : hunksBetween(before, after));
  const [old, fresh] = [before ? a : '/dev/null', after ? b : '/dev/null'];
  // The tab tells where a name with spaces ends.
  const closed = (name: string) => (name.includes(' ') ? `${name}\t` : name);
  if (hunks === undefined) header.push(`Binary files ${old} and ${fresh} differ`);
  else if (hunks) header.push(`--- ${closed(old)}`, `+++ ${closed(fresh)}`);
  return header.length > 0 ? `diff --git ${a} ${b}\n${header.join('\n')}\n${hunks ?? ''}` : '';
}

/** Nothing if either side is not text. */
function hunksBetween(before: FileState, after: FileState): string | undefined {
  const [old, fresh] = [before, after].map((state) => {
    const file = state && new TextFile(state.bytes);
    return file?.isBinary ? undefined : splitLines(file?.textWithMark ?? '');
  });
  return old && fresh && gitHunks(old, withLines(lineEdits(old, fresh), fresh));
}

/** For lines that have their endings. */
export const gitHunks = (old: string[], splices: Splice[]) =>
  unifiedHunks(old, splices, (line) => (line.endsWith('\n') ? line : `${line}\n\\ No newline at end of file\n`));

function quoted(name: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: git escapes them
  const escaped = name.replace(/["\\\x00-\x1f]/g, (character) =>
    character < ' ' ? `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}` : `\\${character}`,
  );
  return escaped === name ? name : `"${escaped}"`;
}
