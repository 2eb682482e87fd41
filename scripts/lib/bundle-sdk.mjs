import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { fail, root } from './commands.mjs';

const source = join(root, 'server', 'frontends', 'sdk');
const outdir = join(root, 'dist', 'sdk');

/** All that the public types come from. They import nothing but each other and `protocol.ts`. */
const publicFiles = ['index.ts', 'api.ts', 'options.ts', 'errors.ts', 'schema.ts', 'tools.ts'];

export function buildSdk(esbuild, options) {
  return Promise.all([
    // One CommonJS file serves `import` too, so there is one copy of each error class. Names stay, for stack traces.
    esbuild.build({ ...options, entryPoints: [join(source, 'index.ts')], outdir, minify: false }),
    writeDeclarations(),
    writeProtocolTypes(esbuild, options),
  ]);
}

/** File by file, and so in a moment. `npm test` checks the types. */
async function writeDeclarations() {
  const tsc = join(root, 'node_modules', 'typescript', 'bin', 'tsc');
  const flags =
    '--ignoreConfig --declaration --emitDeclarationOnly --isolatedDeclarations --stripInternal --noCheck --noResolve';
  const args = [tsc, ...flags.split(' '), '--lib', 'es2024', '--outDir', outdir, ...publicFiles];
  await promisify(execFile)(process.execPath, args, { cwd: source }).catch(({ stdout, stderr }) =>
    fail(stdout + stderr),
  );
}

/** In the source these types come from zod, which a user of the SDK may not have. */
async function writeProtocolTypes(esbuild, options) {
  const { outputFiles } = await esbuild.build({
    ...options,
    entryPoints: ['server/frontends/generate/sdk-protocol.ts'],
    format: 'esm',
    write: false,
  });
  const { sdkProtocolSource } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  mkdirSync(outdir, { recursive: true });
  writeFileSync(join(outdir, 'protocol.d.ts'), sdkProtocolSource());
}
