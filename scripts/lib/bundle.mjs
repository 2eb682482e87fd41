import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { buildSdk } from './bundle-sdk.mjs';
import { root } from './commands.mjs';
import { ensurePackages, runTool } from './setup.mjs';

export const vsixPath = join(root, 'reins.vsix');

const smallPieceBytes = 7000;

/** For each `import * as vscode`, esbuild would copy the whole API, which slows activation. */
const oneEditorApi = {
  name: 'one-editor-api',
  setup({ onLoad, onResolve }) {
    onResolve({ filter: /^editor-api$/ }, ({ path }) => ({ path, namespace: 'editor-api' }));
    onLoad({ filter: /./, namespace: 'editor-api' }, () => ({ contents: "export default require('vscode')" }));
    onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(
        "import * as vscode from 'vscode'",
        "import vscode from 'editor-api'",
      ),
      loader: 'ts',
    }));
  },
};

export async function build() {
  ensurePackages();
  await bundle();
}

/** Writes dist/, with the packages that are installed. */
export async function bundle() {
  const esbuild = await import('esbuild');

  const common = { absWorkingDir: root, bundle: true, minify: true, logLevel: 'warning' };
  const forNode = { ...common, platform: 'node', target: 'node22', mainFields: ['module', 'main'] };
  const forBrowser = {
    ...common,
    outdir: 'dist/webview',
    format: 'esm',
    splitting: true,
    target: 'es2024',
    loader: { '.ttf': 'file' },
  };
  const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const versioned = { ...forNode, define: { REINS_VERSION: JSON.stringify(version) } };

  rmSync(join(root, 'dist'), { recursive: true, force: true });
  await Promise.all([
    buildServer(esbuild, versioned),
    buildSdk(esbuild, versioned),
    copyNativeFiles(),
    esbuild.build({
      ...forNode,
      entryPoints: ['extension/extension.ts', 'extension/server-transport.ts', 'extension/language/language-client.ts'],
      entryNames: '[name]',
      outdir: 'dist',
      // These two are larger than all the rest, so activation does not read them.
      external: ['vscode', './server-transport', './language-client'],
      plugins: [oneEditorApi],
      supported: { 'dynamic-import': false },
    }),
    // Apart, so that the sidebar stays one file. The grammars come out the same, and are there once.
    esbuild.build({ ...forBrowser, entryPoints: { main: 'webview/main.tsx' }, metafile: true }).then(listPreloads),
    esbuild.build({ ...forBrowser, entryPoints: { web: 'webview/web/main.tsx' } }),
  ]);
}

/** The files that the sidebar's first paint needs, and that a browser would learn of only from its script and its styles. */
function listPreloads({ metafile: { outputs } }) {
  const needed = ['main.js', 'main.css']
    .flatMap((name) => outputs[`dist/webview/${name}`].imports)
    .filter(({ kind }) => kind !== 'dynamic-import');
  writeFileSync(
    join(root, 'dist', 'webview', 'preloads.json'),
    JSON.stringify(needed.map(({ path }) => basename(path))),
  );
}

/**
 * Each `import()` becomes a file that is read only when needed. esbuild splits only ES modules, which Node loads more
 * slowly than CommonJS, so the pieces are converted afterwards.
 */
async function buildServer(esbuild, options) {
  const { outputFiles } = await esbuild.build({
    ...options,
    entryPoints: { reins: 'server/main.ts' },
    outdir: 'dist',
    chunkNames: 'server/[name]-[hash]',
    format: 'esm',
    splitting: true,
    write: false,
    loader: { '.md': 'text' },
  });
  const pieces = new Map();
  for (const { path, text } of outputFiles) {
    // CommonJS has no `import.meta`, which the terminal library reads as it loads.
    const source = text.replaceAll('import.meta.url', 'require("node:url").pathToFileURL(__filename).href');
    const { code } = await esbuild.transform(source, {
      format: 'cjs',
      minify: true,
      supported: { 'dynamic-import': false },
    });
    pieces.set(path, code);
  }
  const main = join(root, 'dist', 'reins.js');
  for (const [path, code] of packSmallPieces(pieces, main)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, path === main ? `#!/usr/bin/env node\n${code}` : code, { mode: path === main ? 0o755 : 0o644 });
  }
}

/** Splitting leaves dozens of scraps that cost more to open than to parse. They share a file, and each still runs only at first use. */
function packSmallPieces(pieces, main) {
  const small = [...pieces.keys()].filter((path) => path !== main && pieces.get(path).length < smallPieceBytes);
  const names = new Set(small.map((path) => basename(path)));
  const redirected = (path) =>
    pieces
      .get(path)
      .replace(/require\("(\.\/(?:server\/)?)([\w-]+\.js)"\)/g, (call, folder, name) =>
        names.has(name) ? `require("${folder}small.js")("${name}")` : call,
      );
  const pack = `const pieces = {${small.map((path) => `"${basename(path)}"(module) {${redirected(path)}}`).join(',\n')}};
const loaded = {};
module.exports = (name) => {
  if (!loaded[name]) pieces[name]((loaded[name] = { exports: {} }));
  return loaded[name].exports;
};`;
  const large = [...pieces.keys()].filter((path) => !small.includes(path));
  return [...large.map((path) => [path, redirected(path)]), [join(root, 'dist', 'server', 'small.js'), pack]];
}

/** The programs and libraries for this platform, from the packages that npm has picked for it. */
async function copyNativeFiles() {
  const { rgPath } = await import('@vscode/ripgrep');
  const scope = join(root, 'node_modules', '@napi-rs');
  const keyring = join(
    scope,
    readdirSync(scope)
      .filter((name) => name.startsWith(`keyring-${process.platform}-${process.arch}`))
      .sort()[0],
  );
  cpSync(rgPath, join(root, 'dist', 'native', basename(rgPath)));
  cpSync(
    join(
      keyring,
      readdirSync(keyring).find((name) => name.endsWith('.node')),
    ),
    join(root, 'dist', 'native', 'keyring.node'),
  );
}

export async function packageExtension() {
  await build();
  const target = `${process.platform}-${process.arch}`;
  const options = [
    '--no-dependencies',
    '--allow-missing-repository',
    '--no-rewrite-relative-links',
    '--target',
    target,
    '--out',
    vsixPath,
  ];
  runTool('@vscode/vsce', 'vsce', ['package', ...options], { stdio: ['ignore', 'ignore', 'inherit'] });
}
