import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, watch } from 'node:fs';
import { join, resolve } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { expectWellFormed } from '../well-formed';
import { refuse, say, serveModel, type World } from '../world';
import { Chance } from './chance';
import { Fleet, type Mortal } from './fleet';
import { User, wordsIn } from './user';

const compactionPrompt = readFileSync('server/agent/compaction-prompt.md', 'utf8').trim();

const starts =
  (type: string) =>
  ({ method, params }) =>
    method === 'item/started' && params.item.type === type;

/** What a kill follows, by up to a few milliseconds. Left to the clock alone, most would find a server waiting. */
const moments = {
  'any message': () => true,
  'a handshake': ({ result }) => result?.userAgent,
  'an acknowledgement': ({ result }) => result?.turn,
  'a second of streaming': ({ method, params }, round: Round) =>
    method === 'item/agentMessage/delta' && round.streamed.get(params.itemId).length > 12,
  "a command's start": starts('commandExecution'),
  "a command's output": ({ method }) => method === 'item/commandExecution/outputDelta',
  'an approval request': ({ method }) => method?.endsWith('/requestApproval'),
  'an MCP call': starts('mcpToolCall'),
  'a compaction': starts('contextCompaction'),
  'a patch, undo or rewind': ({ isJournalNote }) => isJournalNote,
};

/** Six users and three servers on one home, with so many kills. */
export class Round {
  fleet: Fleet;
  isOver = false;
  /** By the message that they answer. */
  readonly scripts = new Map<string, unknown[]>();
  /** The pieces of each answer that a client has seen, and when. */
  readonly streamed = new Map<string, { delta: string; atMs: number }[]>();
  /** Where sandboxed commands can write, and no undo reaches. */
  readonly log = join(mkdtempSync('/tmp/reins-'), 'ran');
  readonly #approved = new Map<string, boolean>();
  readonly #failure = Promise.withResolvers<never>();
  #lastRequest = '';

  constructor(
    readonly world: World,
    readonly seed: string,
    readonly count: (what: string) => void,
  ) {}

  async run(kills: number): Promise<void> {
    const { world } = this;
    const model = await serveModel(({ body }) => (body ? this.#reply(body.input) : refuse(404, {})));
    const notes = JSON.stringify([resolve('test/support/note-server.mjs'), this.log]);
    world.write(this.log, '');
    world.configure(
      `model = "scripted"\nmodel_provider = "test"\nmodel_auto_compact_token_limit = 800000\n[model_providers.test]\nbase_url = "${model.url}"\n[mcp_servers.notes]\ncommand = "${process.execPath}"\nargs = ${notes}`,
    );
    const fleet = new Fleet(world, 3).on('message', (message, server) => this.#hear(message, server));
    this.fleet = fleet;
    mkdirSync(join(world.home, 'journal'));
    const journal = watch(join(world.home, 'journal'), (_, name) => {
      const server = fleet.servers.find(({ child }) => name.startsWith(`${child.pid}-`));
      if (server && !name.endsWith('.draft')) fleet.emit('message', { isJournalNote: true }, server);
    });
    onTestFinished(async () => {
      this.isOver = true;
      journal.close();
      await fleet.close();
      model.close();
      rmSync(join(this.log, '..'), { recursive: true });
    });

    const users = Array.from({ length: 6 }, (_, index) => new User(this, index));
    const working = Promise.all([this.#kill(kills), ...users.map((user) => user.work())]);
    await Promise.race([working.then(() => this.#checkAll(users)), this.#failure.promise]);
  }

  checkItems(turns): void {
    expect(turns.filter(({ status }) => status !== 'completed' && status !== 'interrupted')).toEqual([]);
    for (const item of turns.flatMap(({ items }) => items)) {
      if (item.completedAtMs === null || item.status === 'inProgress')
        expect.fail(`Left open: ${JSON.stringify(item)}`);
      const pieces = this.streamed.get(item.id);
      if (!pieces) continue;
      this.streamed.delete(item.id);
      // By the last piece that the server passed on, as it can save nothing while the system does not run it.
      const due = pieces.filter(({ atMs }) => atMs < Number(pieces.at(-1).delta.trim().split(' ').at(-1)) - 1000);
      const text = due.map(({ delta }) => delta).join('');
      expect(item.text.slice(0, text.length), 'the answer but for its last second').toBe(text);
      if (text && item.text.split(' ').length <= 25) this.count('answers cut after more than a second');
    }
  }

  async #kill(kills: number): Promise<void> {
    const chance = new Chance(`${this.seed} kills`);
    const endings = [];
    for (let done = 0; done < kills && !this.isOver; ) {
      // The first falls in the making or the migration of the store.
      let moment = done === 0 ? 'a handshake' : chance.pick(Object.keys(moments).toSpliced(1, 1));
      for (let steps = done && chance.below(chance.oneIn(5) ? 60 : 8); steps > 0; steps--)
        await this.#next(({ method }) => method === 'item/completed');
      let patience = 300;
      const victim = await this.#next((message) => {
        if (patience-- === 0) moment = 'any message';
        return moments[moment](message, this);
      });
      const delayMs = chance.below(moment === 'any message' ? 200 : moment === 'a handshake' ? 40 : 8);
      if (delayMs > 0) await sleep(delayMs);
      for (const each of chance.oneIn(12) ? this.fleet.servers.slice(0, kills - done) : [victim]) {
        endings.push(this.fleet.kill(each).catch(this.#failure.reject));
        this.count(`kills after ${moment}`);
        done++;
      }
    }
    this.isOver = true;
    await Promise.all(endings);
  }

  #next(test: (message) => unknown): Promise<Mortal> {
    return new Promise((resolve) => {
      const look = (message, server: Mortal) => {
        if (server.isDoomed || !test(message)) return;
        this.fleet.off('message', look);
        resolve(server);
      };
      this.fleet.on('message', look);
    });
  }

  #hear({ id, method, params }, server: Mortal): void {
    if (method === 'item/agentMessage/delta')
      this.streamed.set(params.itemId, [
        ...(this.streamed.get(params.itemId) ?? []),
        { delta: params.delta, atMs: Date.now() },
      ]);
    if (method === 'configWarning') this.#failure.reject(new Error(`${params.summary} ${params.details}`));
    if (!method?.endsWith('/requestApproval')) return;
    const word = /u\d+m\w+/.exec(params.command)?.[0];
    if (this.#approved.has(word)) this.#failure.reject(new Error(`Asked twice: ${JSON.stringify(params)}`));
    this.#approved.set(word, false);
    setTimeout(() => {
      this.#approved.set(word, !server.isDoomed);
      server.send({ id, result: { decision: 'accept' } });
    }, 100);
  }

  #reply(input) {
    const texts = input.flatMap(({ role, content }) => (role === 'user' ? content.map(({ text }) => text) : []));
    const words = texts.filter((text) => /^u\d+m\d+$/.test(text));
    try {
      expectWellFormed(input);
      expect(words, 'the model reads no message twice').toEqual([...new Set(words)]);
    } catch (error) {
      this.#failure.reject(error);
    }
    this.count('model requests');
    this.#lastRequest = texts.join('\n');
    if (texts.at(-1).includes(compactionPrompt)) return say('A summary.');
    return this.scripts.get(words.findLast((word) => this.scripts.has(word)))?.shift() ?? say('Done');
  }

  /** Every thread resumes and takes a turn, forks too, and the model is sent all that the user sees of their own. */
  async #checkAll(users: User[]): Promise<void> {
    const server = await this.fleet.server(0);
    const cwd = readdirSync(this.world.cwd).map(this.world.path);
    const { data } = await server.request('thread/list', { limit: 200, cwd });
    expect(data.map(({ id }) => id)).toEqual(expect.arrayContaining(users.map(({ threadId }) => threadId)));
    for (const { id: threadId, forkedFromId } of data) {
      const { thread } = await server.request('thread/resume', { threadId });
      this.checkItems(thread.turns);
      const { turn } = await server.request('turn/start', {
        threadId,
        input: [{ type: 'text', text: 'Still there?' }],
      });
      expect((await server.turnEnd(turn.id)).status).toBe('completed');
      expect(this.#lastRequest.match(/^u\d+m\d+$/gm) ?? []).toEqual(wordsIn(thread.turns));
      if (forkedFromId) this.count('forks');
    }
    await Promise.all(this.fleet.servers.map((each) => each.end('leave')));

    const ran = readFileSync(this.log, 'utf8').split('\n').filter(Boolean);
    expect(ran, 'nothing runs twice').toEqual([...new Set(ran)]);
    expect(
      ran.filter((word) => this.#approved.get(word) === false),
      'nothing runs unapproved',
    ).toEqual([]);
    for (const _ of ran) this.count('commands and MCP calls');
    const db = new DatabaseSync(join(this.world.home, 'threads.sqlite'));
    const findings = ['integrity_check', 'foreign_key_check'].flatMap((check) => db.prepare(`PRAGMA ${check}`).all());
    db.close();
    expect(findings).toEqual([{ integrity_check: 'ok' }]);
  }
}
