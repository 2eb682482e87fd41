// Node's own compile cache is taken before the code has run, so it holds next to no functions. This one is taken after.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { reinsHome } from '../config/home';

/** More code has run each time. Much later, V8 has forgotten the code of the start. */
const retakeAfterMs = [4000, 20_000, 100_000];
const worthwhileGrowth = 1.05;
const keptMs = 30 * 24 * 3_600_000;

/** In our home, not in the temporary directory, where a sandboxed command could plant code. */
const directory = () => join(reinsHome(), 'cache', 'code');

const unsaved = new Set<() => void>();
process.on('exit', () => {
  for (const save of unsaved) save();
});

/** The file's name must change with its text, of which V8 checks only the length. */
export function compileWithCache(filename: string, source: string): Script {
  const path = join(directory(), `${basename(filename, '.js')}-${process.versions.v8}-${process.arch}`);
  const cachedData = read(path);
  const script = new Script(source, { filename, ...(cachedData && { cachedData }) });
  let savedBytes = cachedData && !script.cachedDataRejected ? cachedData.length : 0;
  const save = () => {
    unsaved.delete(save);
    const code = script.createCachedData();
    if (code.length > savedBytes * worthwhileGrowth) write(path, code);
    savedBytes = Math.max(savedBytes, code.length);
  };
  if (savedBytes === 0) unsaved.add(save);
  for (const delay of retakeAfterMs) setTimeout(save, delay).unref();
  return script;
}

/** V8 would crash on damaged code, at every start. */
const checksumOf = (code: Buffer) => process.getBuiltinModule('node:zlib').crc32(code);

function read(path: string): Buffer | undefined {
  try {
    const bytes = readFileSync(path);
    const code = bytes.subarray(0, -4);
    return checksumOf(code) === bytes.readUInt32LE(code.length) ? code : undefined;
  } catch {
    return undefined;
  }
}

function write(path: string, code: Buffer): void {
  const draft = `${path}.${process.pid}`;
  try {
    // Never the home itself, which `reins --help` does not make, and which the user may have removed.
    for (const folder of [dirname(directory()), directory()])
      if (!existsSync(folder)) mkdirSync(folder, { mode: 0o700 });
    const bytes = Buffer.concat([code], code.length + 4);
    bytes.writeUInt32LE(checksumOf(code), code.length);
    writeFileSync(draft, bytes, { mode: 0o600 });
    renameSync(draft, path);
    for (const other of readdirSync(directory()).map((name) => join(directory(), name)))
      if (statSync(other).mtimeMs < Date.now() - keptMs) rmSync(other);
  } catch {
    // The next start is only slower.
    if (existsSync(draft)) rmSync(draft, { force: true });
  }
}
