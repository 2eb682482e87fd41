import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { root } from './commands.mjs';

/** What these import is needed together, and so shares a file: first for the handshake, and then for a turn. */
const groups = {
  start: ['server/main.ts', 'server/app/command.ts', 'server/app/app-server.ts'],
  turn: ['server/agent/jobs.ts', 'server/model/api.ts', 'server/workspace/workspace.ts'],
};
/** Splitting leaves dozens of scraps, which cost more to open than to parse. */
const smallPieceBytes = 7000;

/**
 * Each `import()` becomes a piece that runs only when needed, and server/loader/ becomes the executable that loads them.
 * esbuild splits only ES modules, whose compiled code cannot be cached as well, so the pieces are converted afterwards.
 */
export async function buildServer(esbuild, options) {
  const { outputFiles, metafile } = await esbuild.build({
    ...options,
    entryPoints: ['server/main.ts'],
    outdir: 'dist/server',
    format: 'esm',
    splitting: true,
    write: false,
    metafile: true,
    legalComments: 'none',
    loader: { '.md': 'text' },
  });
  const grouped = Object.entries(groups).map(([stem, entries]) => ({ stem, paths: importedBy(entries, metafile) }));
  const pieces = await Promise.all(
    outputFiles.map(async ({ path, text }) => ({ name: basename(path), code: await toCommonJs(esbuild, text) })),
  );
  const packs = {};
  for (const piece of pieces) {
    const group = grouped.find(({ paths }) => paths.has(`dist/server/${piece.name}`));
    const stem = group?.stem ?? (piece.code.length < smallPieceBytes ? 'small' : piece.name);
    packs[stem] = [...(packs[stem] ?? []), piece];
  }

  mkdirSync(join(root, 'dist', 'server'), { recursive: true });
  const index = Object.fromEntries(
    Object.entries(packs).map(([stem, pack]) => [
      writePack(stem.replace(/-\w+\.js$/, ''), pack),
      pack.map(({ name }) => `./${name}`),
    ]),
  );
  const outfile = join(root, 'dist', 'reins.js');
  await esbuild.build({
    ...options,
    entryPoints: ['server/loader/index.ts'],
    outfile,
    banner: { js: '#!/usr/bin/env node' },
    define: { REINS_PACKS: JSON.stringify(index), REINS_MAIN: '"./main.js"' },
  });
  chmodSync(outfile, 0o755);
}

function importedBy(entries, { outputs }) {
  const paths = new Set(Object.keys(outputs).filter((path) => entries.includes(outputs[path].entryPoint)));
  for (const path of paths)
    for (const each of outputs[path].imports)
      if (each.kind === 'import-statement' && !each.external) paths.add(each.path);
  return paths;
}

/** esbuild would define each export twice at run time, and read it through two getters. */
function asExports(_, list) {
  const getters = list.match(/[^,\s][^,]*/g)?.map((entry) => {
    const [local, name = local] = entry.trim().split(' as ');
    return `get ${name}() { return ${local} }`;
  });
  return `module.exports = { __esModule: true, ${getters ?? ''} };`;
}

async function toCommonJs(esbuild, text) {
  // CommonJS has no `import.meta`, which the terminal library reads as it loads.
  const source = text
    .replaceAll('import.meta.url', 'require("node:url").pathToFileURL(__filename).href')
    .replace(/export\s*\{([^{}]*)\};\s*$/, asExports);
  const options = { format: 'cjs', minify: true, supported: { 'dynamic-import': false } };
  return (await esbuild.transform(source, options)).code;
}

/** Returns the file's name, which changes with its text. */
function writePack(stem, pieces) {
  const entries = pieces.map(({ name, code }) => `"./${name}"(module, require, __filename) {${code}}`);
  // esbuild leaves regular expressions as they are. Plain ASCII takes half the memory, and no decoding.
  const text = `({${entries.join(',\n')}})`.replace(
    /[^\0-\x7f]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const file = `${stem}-${createHash('sha256').update(text).digest('hex').slice(0, 12)}.js`;
  writeFileSync(join(root, 'dist', 'server', file), text);
  return file;
}
