import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { treeOf } from '../ledger';
import type { World } from '../world';
import { Chance } from './chance';
import { type Fleet, Killed, type Mortal } from './fleet';
import { filesAt, scriptTurn } from './script';

export const wordsIn = (turns): string[] =>
  turns.flatMap(({ items }) => items.flatMap((item) => (item.type === 'userMessage' ? item.content[0].text : [])));

interface Round {
  world: World;
  seed: string;
  fleet: Fleet;
  isOver: boolean;
  log: string;
  scripts: Map<string, unknown[]>;
  count(what: string): void;
  checkItems(turns): void;
}

/** Works in one thread and its folder, through whichever server is alive, and checks both after each step. */
export class User {
  readonly threadId = crypto.randomUUID();
  /** The messages that must be in the thread. */
  readonly acknowledged = new Set<string>();
  readonly #chance: Chance;
  readonly #cwd: string;
  #place: number;
  #serial = 0;

  constructor(
    private readonly round: Round,
    private readonly index: number,
  ) {
    this.#chance = new Chance(`${round.seed} user ${index}`);
    this.#place = index;
    this.#cwd = round.world.path(`folder ${index}`);
    for (const [name, text] of Object.entries({ ...filesAt('start'), notes: '' }))
      round.world.write(join(this.#cwd, name), text);
  }

  async work(): Promise<void> {
    await this.#persist((server) =>
      server
        .request('thread/start', {
          'reins/id': this.threadId,
          cwd: this.#cwd,
          sandbox: 'workspace-write',
          approvalPolicy: 'on-request',
        })
        .catch(unless(/already a thread/)),
    );
    while (!this.round.isOver) {
      if (this.#chance.oneIn(4)) this.#place++;
      const [before, word] = [treeOf(this.#cwd), this.#newWord()];
      this.round.scripts.set(word, scriptTurn(this.#chance, word, this.round.log, this.#wordInFiles));
      await this.#talk(word);
      this.round.scripts.delete(word);
      const turns = await this.#check();
      const turn = turns.find((each) => wordsIn([each]).includes(word));
      if (!turn) continue;
      this.round.count(`turns ${turn.status}`);
      // After a kill, the turn of a later message goes on with the script.
      const since = turns.slice(turns.indexOf(turn));
      const lastPatch = since
        .flatMap(({ items }) => items)
        .findLast(({ type, status }) => type === 'fileChange' && status === 'completed');
      const added = lastPatch?.changes.find(({ kind }) => kind.type === 'add').path.split('added-')[1];
      expect(this.#wordInFiles(), 'the files are as the timeline says').toBe(added ?? /\w+(?=\r)/.exec(before.f0)[0]);
      const next = this.#chance.pick(['undo', 'undo', 'rewind', 'compact', 'fork', 'nothing']);
      if (next === 'rewind') await this.#rewind(since, before);
      else if (next === 'undo' || turn.status === 'interrupted') await this.#undo(since, before);
      if (next === 'compact')
        await this.#attempt((server) => server.request('thread/compact/start', { threadId: this.threadId }));
      if (next === 'fork')
        await this.#attempt((server) => server.request('thread/fork', { threadId: this.threadId, excludeTurns: true }));
      await this.#check();
    }
  }

  #newWord = () => `u${this.index}m${++this.#serial}`;
  #wordInFiles = () => readFileSync(join(this.#cwd, 'f0'), 'utf8').split('\r')[0];

  /** A message, now and then another that steers, and one from another window that contends for the thread. */
  async #talk(word: string): Promise<void> {
    const send = (text: string, place: number) =>
      this.#attempt(async (server) => {
        const { turn } = await server.request('turn/start', {
          threadId: this.threadId,
          input: [{ type: 'text', text }],
        });
        this.acknowledged.add(text);
        this.round.count('messages acknowledged');
        expect(await server.turnEnd(turn.id)).toMatchObject({ status: 'completed', error: null });
      }, place).catch((error) => {
        unless(/running in another window/)(error);
        this.round.count('messages refused, as another process had the thread');
      });
    const sendLater = (place: number) => sleep(this.#chance.below(300)).then(() => send(this.#newWord(), place));
    const [place, steers, contends] = [this.#place, this.#chance.oneIn(3), this.index === 0 || this.#chance.oneIn(5)];
    await Promise.all([send(word, place), steers && sendLater(place), contends && sendLater(place + 1)]);
  }

  /** Waits until the thread is idle, and returns its turns. */
  async #check() {
    const { threadId, round } = this;
    const read = (server: Mortal) => server.request('thread/resume', { threadId });
    let { thread } = await this.#persist(read);
    while (thread.turns.at(-1)?.status === 'inProgress')
      ({ thread } = await sleep(100).then(() => this.#persist(read)));
    const words = wordsIn(thread.turns);
    expect(words, 'every acknowledged message is there').toEqual(expect.arrayContaining([...this.acknowledged]));
    expect(words, 'no message is there twice').toEqual([...new Set(words)]);
    round.checkItems(thread.turns);

    // As the sidebar does when it opens a thread.
    await this.#persist((server) => server.request('reins/changes/list', { threadId }));
    const { notes, ...files } = treeOf(this.#cwd);
    const expected = filesAt(this.#wordInFiles());
    expect(Object.keys(files).sort(), 'no patch is half applied').toEqual(Object.keys(expected).sort());
    for (const [name, text] of Object.entries(expected)) expect(files[name].endsWith(` ${text}`), name).toBe(true);
    for (const word of notes.match(/u\w+/g) ?? [])
      expect(JSON.stringify(thread.turns), 'what ran is on record').toContain(word);
    return thread.turns;
  }

  async #undo(turns, before: object): Promise<void> {
    for (const { id: turnId } of turns.toReversed()) {
      const undo = (server: Mortal) => server.request('reins/changes/undo', { threadId: this.threadId, turnId });
      while (!(await this.#attempt(undo))) await this.#check();
    }
    expect(treeOf(this.#cwd), 'undo restores the bytes').toEqual(before);
    this.round.count('undos');
  }

  /** The chat and the code go back together, or neither does. */
  async #rewind(turns, before: object): Promise<void> {
    const [after, words] = [treeOf(this.#cwd), wordsIn(turns)];
    for (const word of words) this.acknowledged.delete(word);
    const params = { threadId: this.threadId, itemId: turns[0].items[0].id, restore: 'both' };
    const isAnswered = await this.#attempt((server) => server.request('reins/thread/rewind', params));
    const left = wordsIn(await this.#check()).filter((word) => words.includes(word));
    const isDone = isAnswered || left.length === 0;
    expect([left, treeOf(this.#cwd)], 'a rewind is whole').toEqual(isDone ? [[], before] : [words, after]);
    for (const word of left) this.acknowledged.add(word);
    this.round.count('rewinds');
  }

  /** Returns nothing if the server was killed first. */
  async #attempt<T>(work: (server: Mortal) => Promise<T>, place = this.#place): Promise<{ result: T } | undefined> {
    const server = await this.round.fleet.server(place);
    try {
      return { result: await work(server) };
    } catch (error) {
      if (!(error instanceof Killed)) throw error;
      // Either a window that was open all along takes over, or the one that restarts.
      this.#place += this.#chance.below(2);
      return undefined;
    }
  }

  async #persist<T>(work: (server: Mortal) => Promise<T>): Promise<T> {
    for (;;) {
      const outcome = await this.#attempt(work);
      if (outcome) return outcome.result;
    }
  }
}

const unless = (expected: RegExp) => (error: Error) => {
  if (!expected.test(error.message)) throw error;
};
