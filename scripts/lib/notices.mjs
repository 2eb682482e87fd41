import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fail, root } from './commands.mjs';
import { grammarLicences, licencesInside, packageLicence } from './licences.mjs';

/** They ask for no more than credit. */
const permissive = [
  '0BSD',
  'Apache-2.0',
  'BlueOak-1.0.0',
  'BSD-2-Clause',
  'BSD-3-Clause',
  'CC-BY-4.0',
  'CC0-1.0',
  'ISC',
  'LicenseRef-TextMate-Bundle',
  'MIT',
  'Unlicense',
];

/** Their binaries are in dist/native/. */
const nativePackages = ['node_modules/@vscode/ripgrep', 'node_modules/@napi-rs/keyring'];

const preface = `Third-party notices

Reins contains the works below, each under its own licence. Their code is bundled and minified; the codicon font and the
binaries are unchanged. The parts of the keychain library are listed in native/keyring-notices.md.`;

/** The same esbuild, which notes in `bundled` each file that has a part in one of its outputs. */
export function recordInputs(esbuild) {
  const bundled = new Set();
  async function build(options) {
    const result = await esbuild.build({ ...options, metafile: true });
    for (const { inputs } of Object.values(result.metafile.outputs))
      for (const [path, { bytesInOutput }] of Object.entries(inputs)) if (bytesInOutput > 0) bundled.add(path);
    return result;
  }
  return { ...esbuild, build, bundled };
}

/** shiki's C++ grammar insists on one for GLSL strings, whose author has given no licence. An empty one stands in. */
export const withoutGlslGrammar = {
  name: 'without-glsl-grammar',
  setup({ onLoad, onResolve }) {
    onResolve({ filter: /^\.\/glsl\.mjs$/ }, () => ({ path: 'glsl', namespace: 'empty-grammar' }));
    onLoad({ filter: /./, namespace: 'empty-grammar' }, () => ({
      contents: "export default [{ name: 'glsl', scopeName: 'source.glsl', patterns: [] }]",
    }));
  },
};

/** Ends the build if something in it may not be shipped. */
export function writeNotices(bundled) {
  const works = worksIn([...bundled]);
  const problems = works.flatMap(({ name, licence, texts }) => {
    if (!texts.some((text) => text.trim())) return `${name} comes with no licence text.`;
    return isPermissive(licence) ? [] : `${name} is under ${licence ?? 'no named licence'}, which is not permissive.`;
  });
  if (problems.length > 0) fail(`${problems.join('\n')}\nSee "Third-party notices" in docs/releasing.md.`);
  writeFileSync(join(root, 'dist', 'THIRD-PARTY-NOTICES.txt'), format(works));
}

function worksIn(paths) {
  const foreign = paths.filter((path) => path.includes('node_modules/'));
  const found = (pattern) => [...new Set(foreign.flatMap((path) => pattern.exec(path)?.[1] ?? []))];
  const folders = [...found(/^(.*node_modules\/(?:@[^/]+\/)?[^/]+)/), ...nativePackages];
  return [
    ...folders.map((folder) => packageLicence(resolve(root, folder))),
    ...found(/^(.*\.[cm]?js)$/).flatMap((file) => licencesInside(resolve(root, file))),
    ...grammarLicences(found(/@shikijs\/langs\/dist\/(.*)\.mjs$/)),
    // Reins has a theme of its own. shiki's are other people's too, and it has no licence for them.
    ...found(/@shikijs\/themes\/dist\/(.*)\.mjs$/).map((name) => ({ name: `The ${name} theme`, texts: [] })),
  ].sort((a, b) => a.name.localeCompare(b.name, 'en'));
}

/** One licence of a choice will do. Where several apply at once, all must be permissive. */
function isPermissive(expression) {
  const names = String(expression).split(/[()]| AND | OR /);
  const fit = names.filter((name) => name.trim()).map((name) => permissive.includes(name));
  return String(expression).includes(' AND ') ? fit.every(Boolean) : fit.some(Boolean);
}

/** Works with the same text share it. */
function format(works) {
  const namesByText = new Map();
  for (const { name, licence, texts } of works) {
    const text = texts.map((each) => each.replaceAll('\r', '').trim()).join(`\n\n${'-'.repeat(40)}\n\n`);
    namesByText.set(text, new Set(namesByText.get(text)).add(`${name} (${licence})`));
  }
  const rule = '='.repeat(80);
  const sections = [...namesByText].map(([text, names]) => [rule, ...names, rule, '', text].join('\n'));
  return `${[preface, ...sections].join('\n\n')}\n`;
}
