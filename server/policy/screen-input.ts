// What the user's message may take along.
import { isAbsolute, resolve } from 'node:path';
import { labelOf } from '../client/attachments';
import { projectDirectories } from '../config/project';
import { masked } from '../masking/known-secrets';
import { invalidRequest } from '../protocol/errors';
import type { UserInput } from '../protocol/items';
import { isPrivate, type Secrecy } from '../sandbox/secrecy';

/** Refuses a denied file, and masks the rest. */
export function screenInput(part: UserInput, cwd: string, secrecy: Secrecy): UserInput {
  const refuseIfPrivate = (path: string | undefined) => {
    if (path && isPrivate(resolve(cwd, path), secrecy))
      throw invalidRequest(`${path} is kept from the agent (deny_read). Take it out of the message.`);
  };
  if (part.type === 'localImage' || part.type === 'mention') refuseIfPrivate(part.path);
  if (part.type !== 'text') return part;

  const label = labelOf(part);
  // A selection begins with its file and lines.
  if (label !== undefined) refuseIfPrivate(/^.*\n(.+):\d+(?:-\d+)?\n```/.exec(part.text)?.[1]);
  const text = masked(label === undefined ? part.text : withoutPrivateLines(part.text, cwd, secrecy));
  if (text === part.text) return part;
  const whole = { byteRange: { start: 0, end: Buffer.byteLength(text) }, placeholder: label };
  // The places of other elements no longer hold.
  return { ...part, text, text_elements: label === undefined ? [] : [whole] };
}

/** An attached diff, or list of problems, is about many files. */
function withoutPrivateLines(text: string, cwd: string, secrecy: Secrecy): string {
  let [root] = projectDirectories(cwd);
  let isLeftOut = false;
  const lines = text.split('\n').flatMap((line) => {
    const folder = /^In (.+):$/.exec(line)?.[1];
    if (folder && isAbsolute(folder)) [root] = projectDirectories(folder);
    const names = /^diff --git (?:"?\w\/)?(.+?)"? "?\w\/(.+?)"?$/.exec(line)?.slice(1);
    if (names || folder || line === '</attached>')
      isLeftOut = names?.some((name) => isPrivate(resolve(root, unquoted(name)), secrecy)) ?? false;
    if (isLeftOut) return names ? [line, '[This file is kept from the agent.]'] : [];
    const file = /^(.+?):\d+:\d+: (?:error|warning): /.exec(line)?.[1];
    return file && isPrivate(resolve(cwd, file), secrecy) ? [] : line;
  });
  return lines.join('\n');
}

/** Git writes the bytes beyond ASCII in octal. */
const unquoted = (name: string) =>
  name.replace(/(?:\\[0-7]{3})+/g, (run) =>
    Buffer.from(
      run
        .split('\\')
        .slice(1)
        .map((octal) => Number.parseInt(octal, 8)),
    ).toString(),
  );
