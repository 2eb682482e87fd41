import { basename, join } from 'node:path';
import fuzzysort from 'fuzzysort';
import type { Config } from '../config/schema';
import type { Result } from '../protocol/methods';
import { realLocation } from '../sandbox/paths';
import { privacyTest, secrecyOf } from '../sandbox/secrecy';
import { Shortlist } from './path-shortlist';
import { ripgrep } from './ripgrep';

const mostMatches = 50;
const mostScored = 1000;
const mostPaths = 500_000;
/** One listing serves the keystrokes of one search. One that was slow to make serves longer. */
const lifetimeOf = (makingMs: number) => Math.min(2000 + 10 * makingMs, 15_000);

interface Listing {
  shortlist: Shortlist;
  directories: Set<string>;
}

const listings = new Map<string, Promise<Listing>>();

function listingOf(root: string): Promise<Listing> {
  let listing = listings.get(root);
  if (!listing) {
    const start = performance.now();
    listing = list(root).finally(() => setTimeout(() => listings.delete(root), lifetimeOf(performance.now() - start)));
    listings.set(root, listing);
  }
  return listing;
}

async function list(root: string): Promise<Listing> {
  const [paths, directories] = [[] as string[], new Set<string>()];
  await ripgrep(['--files', '--path-separator=/', '--'], root, undefined, (path) => {
    for (
      let end = path.lastIndexOf('/');
      end > 0 && !directories.has(path.slice(0, end));
      end = path.lastIndexOf('/', end - 1)
    ) {
      directories.add(path.slice(0, end));
      paths.push(path.slice(0, end));
    }
    return paths.push(path) < mostPaths;
  });
  return { shortlist: new Shortlist(paths), directories };
}

export async function searchFileNames(
  query: string,
  roots: string[],
  configOf: (root: string) => Config,
): Promise<Result<'fuzzyFileSearch'>['files']> {
  if (!query.trim()) {
    // The first letter is about to come.
    for (const root of roots) listingOf(root).catch(() => {});
    return [];
  }
  const found = await Promise.all(
    roots.map(async (root) => {
      const { shortlist, directories } = await listingOf(root);
      const location = realLocation(root);
      const isPrivate = privacyTest(secrecyOf({ cwd: root }, configOf(root)));
      const matches = fuzzysort.go(query, shortlist.for(query, mostScored), { limit: 2 * mostMatches, threshold: 0 });
      return matches
        .filter(({ target }) => !isPrivate(join(location, target)))
        .map(({ target: path, score, indexes }) => ({
          root,
          path,
          file_name: basename(path),
          match_type: directories.has(path) ? ('directory' as const) : ('file' as const),
          score: Math.round(score * 1000),
          indices: [...indexes],
        }));
    }),
  );
  // It would otherwise keep every path that it has seen.
  fuzzysort.cleanup();
  return found
    .flat()
    .sort((a, b) => b.score - a.score)
    .slice(0, mostMatches);
}
