// Finds the licence of each thing that the build takes in, as `{ name, licence, texts }`.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { root } from './commands.mjs';

const read = (...names) => readFileSync(join(...names), 'utf8');
const textsIn = (...names) => [read(root, 'scripts', 'licences', ...names)];

/** What their packages leave out. */
const missingTexts = { '@earendil-works/pi-tui': 'pi-tui.txt', '@vscode/ripgrep': 'ripgrep.txt' };

/** tm-grammars cannot tell these. */
const unlistedGrammars = {
  elixir: { licence: 'Apache-2.0' },
  toml: { licence: 'LicenseRef-TextMate-Bundle', texts: textsIn('toml-grammar.txt') },
  yaml: { licence: 'MIT', texts: textsIn('yaml-grammar.txt') },
};

const licenceFile = /^(licen[cs]e|copying|notice|third.?party.?notices)(-\w+)?(\.md|\.txt)?$/i;

/** A package's folders are searched too, for the licences of code that it has copied. */
export function packageLicence(folder) {
  const { name, version, license } = JSON.parse(read(folder, 'package.json'));
  const texts = readdirSync(folder, { recursive: true })
    .filter((path) => licenceFile.test(basename(path)) && !path.includes('node_modules'))
    .sort()
    .map((path) => read(folder, path));
  if (missingTexts[name]) texts.push(...textsIn(missingTexts[name]));
  return { name: `${name} ${version}`, licence: license, texts };
}

/** Some packages come bundled already, and mark where each part is from. Our own copy of that part has its licence. */
export function licencesInside(file) {
  const marks = read(file).matchAll(/^\/\/#region .*node_modules\/((?:@[^/]+\/)?[^/]+)\//gm);
  return [...new Set([...marks].map(([, name]) => name))].map((name) => {
    const folder = join(root, 'node_modules', name);
    return { texts: [], ...(existsSync(folder) && packageLicence(folder)), name: `${name}, inside another package` };
  });
}

/** shiki's own licence does not cover its grammars. It takes them from tm-grammars, which lists theirs. */
export function grammarLicences(names) {
  const sections = read(root, 'node_modules', 'tm-grammars', 'NOTICE')
    .split(/^={80,}\s+(?=Files:)/m)
    .map((section) => /^Files: +(.*)\n.*\nSPDX: +(.*)\n-+\n([\s\S]*)/.exec(section) ?? []);
  return names.map((name) => {
    const [, , licence, text] = sections.find(([, files]) => files?.split(', ').includes(`${name}.json`)) ?? [];
    return { name: `The ${name} grammar`, licence, texts: text ? [text] : [], ...unlistedGrammars[name] };
  });
}
