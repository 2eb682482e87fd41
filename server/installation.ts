import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The build fills it in from package.json. */
declare const REINS_VERSION: string;

export const version = REINS_VERSION;

/** What the build puts beside the executable. */
export const installedFile = (...names: string[]) => join(dirname(realpathSync(process.argv[1] as string)), ...names);

/** A program or library for this platform. */
export const nativeFile = (name: string) => installedFile('native', name);
