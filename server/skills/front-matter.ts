import { parse, YAMLError } from 'yaml';
import { messageOf } from '../protocol/errors';
import { limits } from '../protocol/limits';

const oneLine = (text: string) => text.trim().replace(/\s+/g, ' ');

export function parseHeading(skill: string, folderName: string): { name: string; description: string } {
  const frontMatter = /^\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)/s.exec(skill)?.[1];
  if (frontMatter === undefined) throw new Error('it must open with a name and a description between two lines of ---');
  if (frontMatter.length > limits.frontMatterChars)
    throw new Error(`its front matter is over the limit of ${limits.frontMatterChars} characters`);
  // People write "description: Use when: …", indent with tabs and paste no-break spaces, all of which strict YAML refuses.
  const quoted = frontMatter
    .replaceAll('\u00a0', ' ')
    .replace(/^\t+/gm, (tabs) => '  '.repeat(tabs.length))
    .replace(/^(description:[ \t]+)([^"'|>\s].*)$(?!\n[ \t])/m, (_, key, value) => key + JSON.stringify(value));
  const { name = '', description } = parseYaml(quoted) ?? {};
  if (typeof name !== 'string' || typeof description !== 'string' || !description.trim())
    throw new Error('its front matter needs a description');
  return {
    name: oneLine(name).replace(/^[“‘](.*)[”’]$/, '$1') || folderName,
    description: oneLine(description).slice(0, limits.skillDescriptionChars),
  };
}

function parseYaml(text: string) {
  try {
    // The library would quote the line for each of its errors, which takes quadratic time.
    return parse(text, { schema: 'failsafe', logLevel: 'error', prettyErrors: false });
  } catch (error) {
    if (error instanceof RangeError) throw new Error('its front matter is nested too deeply');
    const line = error instanceof YAMLError ? ` at line ${text.slice(0, error.pos[0]).split('\n').length + 1}` : '';
    throw new Error(`its front matter is not YAML${line}: ${messageOf(error)}`);
  }
}
