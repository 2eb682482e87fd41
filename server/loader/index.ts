// The executable. The build cuts the program into pieces at each `import()`, and packs those that are needed together.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compileWithCache } from './code-cache';

type Piece = (module: { exports: object }, load: (name: string) => unknown, filename: string) => void;

/** The build fills these in: the file that holds each piece, and the piece that `main.ts` became. */
declare const REINS_PACKS: Record<string, string[]>;
declare const REINS_MAIN: string;

const pieces: Record<string, Piece> = {};
const modules = new Map<string, { exports: object }>();

/** Many pieces import these, and few requests use them. Together they would take a third of our start. */
const slowToLoad = /^(?:node:)?(?:crypto|child_process|v8|stream\/consumers)$/;

const atFirstUse = (name: string) =>
  new Proxy({}, { get: (_, key) => require(name)[key], getPrototypeOf: () => require(name) });

function load(name: string): unknown {
  const known = modules.get(name);
  if (known) return known.exports;
  if (!name.startsWith('./')) return slowToLoad.test(name) ? atFirstUse(name) : require(name);
  if (!pieces[name]) {
    const pack = Object.keys(REINS_PACKS).find((file) => REINS_PACKS[file]?.includes(name)) as string;
    const path = join(__dirname, 'server', pack);
    Object.assign(pieces, compileWithCache(path, readFileSync(path, 'latin1')).runInThisContext());
  }
  const module = { exports: {} };
  pieces[name]?.(module, load, __filename);
  // Only now, so that one that has thrown does not pass for an empty one. The build makes no cycles.
  modules.set(name, module);
  return module.exports;
}

load(REINS_MAIN);
