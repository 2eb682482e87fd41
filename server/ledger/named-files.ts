import { resolveUserPath } from '../config/home';
import { pathProblem } from '../sandbox/model-paths';
import { entryAt, realLocation } from '../sandbox/paths';

const mostWords = 64;

function signatureOf(path: string): string {
  const entry = entryAt(path);
  return entry?.isFile() ? `${entry.ino} ${entry.size} ${entry.ctimeMs}` : '';
}

/**
 * Notes the files that a command names, among those that no snapshot follows. The function that it returns tells which
 * of them have changed since. That cannot bring them back, but the user can be told.
 */
export function watchNamedFiles(
  command: string,
  cwd: string,
  isOfInterest: (location: string) => boolean,
): () => string[] {
  const words = (command.match(/'[^'\n]*'|"[^"\n]*"|[^\s'"=;|&<>()]+/g) ?? []).map((word) =>
    word.replace(/^['"]|['"]$/g, ''),
  );
  const paths = words.filter((word) => word.length < 1000 && /[/\\]/.test(word)).slice(0, mostWords);
  const named = paths.map((word) => resolveUserPath(cwd, word)).filter((path) => !pathProblem(cwd, path));
  const locations = [...new Set(named.map(realLocation))].filter(isOfInterest);
  const before = locations.map(signatureOf);
  return () => locations.filter((location, index) => signatureOf(location) !== before[index] && isOfInterest(location));
}
