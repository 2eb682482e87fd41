import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

const read = (name: string) => gunzipSync(readFileSync(join('test/samples', name)));

/** The oldest first. */
export const sampleFormats = readdirSync('test/samples')
  .flatMap((name) => /^format-(\d+)\.sqlite\.gz$/.exec(name)?.[1] ?? [])
  .map(Number)
  .sort((a, b) => a - b);

/** Returns the threads as the Reins that wrote them showed them, and the project's files before and after. */
export function installSample(format: number, home: string) {
  writeFileSync(join(home, 'threads.sqlite'), read(`format-${format}.sqlite.gz`));
  return JSON.parse(read(`format-${format}.json.gz`).toString());
}
