import { statSync } from 'node:fs';
import { relative } from 'node:path';
import { parseArgs } from 'node:util';
import { fail, root } from './lib/commands.mjs';
import { packageAllTargets, packageExtension, vsixPath } from './lib/vsix.mjs';

const usage = 'Usage: npm run package -- [--all] [--repository https://github.com/OWNER/NAME]';

function parseOptions() {
  try {
    return parseArgs({ options: { all: { type: 'boolean' }, repository: { type: 'string' } } }).values;
  } catch (error) {
    return fail(`${error.message}\n${usage}`);
  }
}

const { all, repository } = parseOptions();
if (repository !== undefined && !/^https:\/\/github\.com\/[\w.-]+\/[\w.-]+$/.test(repository))
  fail(`"${repository}" is not the address of a repository on GitHub.\n${usage}`);

const paths = all ? await packageAllTargets(repository) : await packageExtension(repository).then(() => [vsixPath]);
for (const path of paths) console.log(`Packaged ${relative(root, path)}, ${(statSync(path).size / 1e6).toFixed(1)} MB`);
