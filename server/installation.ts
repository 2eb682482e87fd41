import { readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The build fills it in from package.json. */
declare const REINS_VERSION: string;

export const version = REINS_VERSION;

/** What the build puts beside the executable. */
export const installedFile = (...names: string[]) => join(dirname(realpathSync(process.argv[1] as string)), ...names);

/** A program or library for this platform. */
export const nativeFile = (name: string) => installedFile('native', name);

/** With another platform's binaries, searches would fail obscurely, and secrets would go to a file and not the keychain. */
export function requireOwnPlatform(): void {
  const [built, actual] = [readFileSync(nativeFile('platform'), 'utf8'), `${process.platform}-${process.arch}`];
  if (built !== actual)
    throw new Error(
      `This copy of Reins is for ${built}, and this is ${actual}. Install the VSIX for ${actual}, or run \`npm pack\` here.`,
    );
}
