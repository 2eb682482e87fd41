import { cpSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { root } from './commands.mjs';

/** The programs and libraries for this platform, from the packages that npm has picked for it. */
export async function copyNativeFiles() {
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
