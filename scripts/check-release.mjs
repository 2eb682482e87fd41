// Fails unless a tag, package.json, its lock and the changelog name one version: `node scripts/check-release.mjs v1.2.3`.
import { readFileSync } from 'node:fs';
import { fail } from './lib/commands.mjs';

const read = (name) => readFileSync(name, 'utf8');

const tag = process.argv[2] ?? '';
// The Marketplace takes no suffix such as "-beta".
const version = /^v(\d+\.\d+\.\d+)$/.exec(tag)?.[1] ?? fail(`The tag must look like v1.2.3, and is "${tag}".`);
const [, heading, notes = ''] = /^## +(\S+).*([\s\S]*?)(?=^## |(?![\s\S]))/m.exec(read('CHANGELOG.md')) ?? [];
const versions = {
  'package.json': JSON.parse(read('package.json')).version,
  'package-lock.json': JSON.parse(read('package-lock.json')).version,
  'The first entry of CHANGELOG.md': heading,
};
for (const [place, found] of Object.entries(versions))
  if (found !== version) fail(`${place} has ${found ?? 'no version'}, but the tag is ${tag}.`);
if (!notes.trim()) fail(`CHANGELOG.md says nothing of ${version}.`);
console.log(`All agree on ${version}`);
