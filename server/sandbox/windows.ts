// Windows' rules for names, as pure functions.
import { win32 } from 'node:path';

const device = /^(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³]) *(?:\.|$)/i;
const rootOf = (path: string) => win32.join(win32.parse(path).root, '\\').toLowerCase();

/** Why a resolved path must not be opened. `folders` are the user's own choice, so their shares are in use already. */
export function windowsPathProblem(path: string, folders: string[]): string | undefined {
  if (/^\\\\[?.]\\/.test(path)) return 'it is a device path. Name the file by its drive letter';
  if (!/^[a-z]:\\/i.test(path) && !folders.some((folder) => rootOf(folder) === rootOf(path)))
    return "it is on a network share, and Windows would sign in there with the user's credentials";
  for (const name of path.slice(win32.parse(path).root.length).split('\\')) {
    if (name.includes(':')) return 'a colon names a hidden stream of another file';
    if (/[<>"|?*]/.test(name)) return 'Windows allows none of < > " | ? * in a name';
    if (/[. ]$/.test(name)) return 'most programs drop a last dot or space, and would take it for another file';
    if (device.test(name)) return `${name} is the name of a device`;
  }
  return undefined;
}

/** Otherwise Node and cmd.exe look for a program in the working directory first, where a repository could have put one. */
export const onlyFromPath = { NoDefaultCurrentDirectoryInExePath: '1' };

/** `Path` and `PATH` are one variable. The later setting wins, where Node would take the first by alphabet. */
export function windowsEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const settings = Object.entries({ ...env, ...onlyFromPath });
  return Object.fromEntries(new Map(settings.map((setting) => [setting[0].toUpperCase(), setting])).values());
}
