// The problems that an editor finds in the files that a turn changes, for the model to hear of.

import { join, relative } from 'node:path';
import * as z from 'zod/mini';
import { lineEdits } from '../changes/line-diff';
import { shorten } from '../client/display';
import { linesOf, textOf } from '../ledger/track';
import { masked } from '../masking/known-secrets';
import { serverRequests } from '../protocol/methods';
import type { Problem } from '../protocol/requests/diagnostics';
import { isWithin, realLocation } from '../sandbox/paths';
import type { Subscriber } from '../threads/subscriber';
import { untilAborted } from '../until-aborted';
import type { Change } from './buffers';

const waitMs = 2500;
const patienceMs = waitMs + 500;
const most = { files: 20, lines: 20, doubtful: 3, messageChars: 300 };

/** `isDoubtful`: it may have been there before. */
type News = Problem & { isDoubtful: boolean };

export class TurnDiagnostics {
  /** Since the last report, by location. */
  readonly #changed = new Map<string, Change>();
  readonly #lastSeen = new Map<string, Problem[]>();
  #editor: Subscriber | undefined;
  #isSilent = false;

  /** `editors` are the clients that offer diagnostics. Without one, nothing here does any work. */
  constructor(
    private readonly editors: ReadonlySet<Subscriber>,
    private readonly place: { threadId: string; turnId: string },
  ) {}

  /** Call it before anything that may change a file. */
  mark(): void {
    if (this.#editor) return;
    [this.#editor] = this.editors;
    this.#editor?.request({ method: 'reins/diagnostics/mark', params: this.place }).reply.catch(() => {});
  }

  note(location: string, { before, after }: Change): void {
    if (!this.#editor) return;
    const earlier = this.#changed.get(location);
    if (!textOf(after)) this.#changed.delete(location);
    else if (earlier) earlier.after = after;
    else if (this.#changed.size < most.files) this.#changed.set(location, { before, after });
  }

  /** What to tell the model, if anything. Never throws. */
  async report(cwd: string, signal: AbortSignal): Promise<string | undefined> {
    if (this.#changed.size === 0) return undefined;
    // The editor knows its files by the working directory as it gave it, links and all.
    const real = realLocation(cwd);
    const named = (location: string) => (isWithin(real, location) ? join(cwd, relative(real, location)) : location);
    const changes = new Map([...this.#changed].map(([location, change]) => [named(location), change]));
    this.#changed.clear();

    const news = (await this.#read([...changes.keys()], signal)).flatMap(({ path, before, after }) => {
      const change = changes.get(path);
      if (!change) return [];
      const known = change.before ? (this.#lastSeen.get(path) ?? before) : [];
      this.#lastSeen.set(path, after);
      const name = isWithin(cwd, path) ? relative(cwd, path) : path;
      return newProblems(known, after, change).map((problem) => ({ ...problem, name }));
    });
    return news.length > 0 ? describe(news) : undefined;
  }

  async #read(paths: string[], signal: AbortSignal) {
    if (!this.#editor || !this.editors.has(this.#editor) || this.#isSilent) return [];
    const method = 'reins/diagnostics/read';
    try {
      const { reply } = this.#editor.request({ method, params: { ...this.place, paths, waitMs } });
      const answer = await untilAborted(reply, AbortSignal.any([signal, AbortSignal.timeout(patienceMs)]));
      return z.parse(serverRequests[method].result, answer).files;
    } catch {
      // An editor that fails to answer holds up a turn only once.
      this.#isSilent = true;
      return [];
    }
  }
}

/** Lines move, so problems are matched by their words. Of several alike, those on changed lines are the new ones. */
function newProblems(known: Problem[] | null, present: Problem[], change: Change): News[] {
  if (present.length === 0) return [];
  const isOnChangedLine = changedLines(change);
  const { changed = [], other = [] } = Object.groupBy(present, ({ line }) =>
    isOnChangedLine(line) ? 'changed' : 'other',
  );
  const marked = (problems: Problem[], isDoubtful: boolean) => problems.map((problem) => ({ ...problem, isDoubtful }));
  if (!known) {
    const errors = other.filter(({ severity }) => severity === 'error');
    return [...marked(changed, false), ...marked(errors.slice(0, most.doubtful), true)];
  }
  const unmatched = Map.groupBy(known, ({ message }) => message);
  return marked(
    [...other, ...changed].filter(({ message }) => !unmatched.get(message)?.pop()),
    false,
  );
}

function changedLines({ before, after }: Change): (line: number) => boolean {
  let growth = 0;
  const spans = lineEdits(linesOf(before), linesOf(after)).map(({ at, removed, added }) => {
    const first = at + growth + 1;
    growth += added - removed;
    return { first, last: first + Math.max(1, added) - 1 };
  });
  return (line) => spans.some(({ first, last }) => first <= line && line <= last);
}

function describe(news: (News & { name: string })[]): string {
  const rank = ({ isDoubtful, severity }: News) => (isDoubtful ? 2 : severity === 'error' ? 0 : 1);
  const lines = news
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, most.lines)
    .map(({ name, line, severity, message, isDoubtful }) =>
      `${name}:${line}: ${severity}${isDoubtful ? ' (may be older)' : ''}: ${shorten(masked(message), most.messageChars)}`
        // A message can quote the file, and must not end the block.
        .replace(/<(?=\/diagnostics)|\n/gi, ' '),
    );
  return [
    '<diagnostics>',
    "The user's editor reports these new problems in the files that you have just changed. Mend those that you caused, unless your next edits will.",
    ...lines,
    ...(news.length > lines.length ? [`…and ${news.length - lines.length} more.`] : []),
    '</diagnostics>',
  ].join('\n');
}
