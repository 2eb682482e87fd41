// npm runs this before it packs Reins, which is also how it installs from git, and after it installs the checkout's packages.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { build, bundle } from './lib/bundle.mjs';
import { fail, root } from './lib/commands.mjs';

const { npm_command, npm_config_global, npm_package_resolved, _PACOTE_NO_PREPARE_: isInNpmsClone } = process.env;

// npm would report success, and leave a link to the clone that it has deleted.
if (isInNpmsClone && npm_config_global === 'true')
  fail('npm cannot install Reins globally from git. Run `npm pack` in a checkout, and install that file with -g.');

// After `npm ci` comes a script that builds, and after npm's install in its own clone comes the packing.
const buildFollows = !npm_package_resolved && (npm_command === 'ci' || isInNpmsClone);

// What npm has just installed is not installed again.
if (!buildFollows) await (existsSync(join(root, 'node_modules', 'esbuild')) ? bundle() : build());
