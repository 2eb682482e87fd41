import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { buildSdk } from './bundle-sdk.mjs';
import { buildServer } from './bundle-server.mjs';
import { root } from './commands.mjs';
import { copyNativeFiles } from './native-files.mjs';
import { recordInputs, withoutGlslGrammar, writeNotices } from './notices.mjs';
import { ensurePackages } from './setup.mjs';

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
  const esbuild = recordInputs(await import('esbuild'));

  const common = { absWorkingDir: root, bundle: true, minify: true, logLevel: 'warning' };
  const forNode = { ...common, platform: 'node', target: 'node22', mainFields: ['module', 'main'] };
  const forBrowser = {
    ...common,
    outdir: 'dist/webview',
    format: 'esm',
    splitting: true,
    target: 'es2024',
    loader: { '.ttf': 'file' },
    plugins: [withoutGlslGrammar],
  };
  const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const versioned = { ...forNode, define: { REINS_VERSION: JSON.stringify(version) } };

  rmSync(join(root, 'dist'), { recursive: true, force: true });
  await Promise.all([
    buildServer(esbuild, versioned),
    buildSdk(esbuild, versioned),
    copyNativeFiles(join(root, 'dist', 'native')),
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
  writeNotices(esbuild.bundled);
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
