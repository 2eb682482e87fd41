import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { migrations } from '../../server/store/migrations';
import { ledgerOf } from '../support/ledger';
import { Server, setUp } from '../support/server';
import { exec, makeWorld, patch, say, type World } from '../support/world';

const search = (server: Server, query: string, params?: object) =>
  server.request('reins/thread/search', { query, ...params });
const found = async (server: Server, query: string, params?: object) =>
  (await search(server, query, params)).data.map(({ thread }) => thread.id);

async function talk(server: Server, text: string, threadId?: string, ...replies): Promise<string> {
  const id = threadId ?? (await server.startThread());
  server.world.model.reply(...replies, say('Done'));
  await server.turn(id, text);
  return id;
}

const storeBytes = ({ home }: World) =>
  readdirSync(home)
    .filter((name) => name.startsWith('threads.sqlite'))
    .map((name) => readFileSync(join(home, name), 'latin1'))
    .join('');

/** To SQLite, a table of a module by another name is just what the index is to a build without FTS5. */
function renameModule({ home }: World, from: string, to: string): void {
  const db = new DatabaseSync(join(home, 'threads.sqlite'));
  db.exec(`PRAGMA writable_schema = ON;
    UPDATE sqlite_schema SET sql = replace(sql, 'USING ${from}', 'USING ${to}') WHERE name = 'search_index'`);
  db.close();
}

test('finds names, messages, commands and changed paths, with a snippet, and takes the query as text', async () => {
  const { server, world, threadId } = await setUp();
  await talk(server, 'Why is the Café menu slow?', threadId, exec('echo unsought | rev > out.log; touch by-$((1+1))x'));
  await talk(server, '数据库连接失败', threadId, patch('*** Add File: src/price list.ts', '+hidden'));
  const other = await server.startThread();
  world.model.reply(say('Some lines.\nAfter a very long and winding look, the culprit is the menu cache.\nMore.'));
  await server.turn(other, 'Hello');
  await server.request('thread/name/set', { threadId: other, name: 'Über Plan' });

  for (const query of ['CAFE', 'caf', 'echo unsought', 'src/price', 'by-2x', '连接', 'slow list.ts', '"menu slow"'])
    expect(await found(server, query), query).toEqual([threadId]);
  for (const query of ['uber', 'plan culprit']) expect(await found(server, query), query).toEqual([other]);
  expect(await found(server, 'menu')).toEqual([other, threadId]);
  for (const query of [
    '"slow menu"',
    'hidden',
    'thguosnu',
    'cafe OR culprit',
    '*',
    '%',
    '"',
    "' OR 1 --",
    'words:menu',
  ])
    expect(await found(server, query), query).toEqual([]);
  expect(await found(server, '(cafe* "menu\0')).toEqual([threadId]);

  const snippet = async (query: string) => (await search(server, query)).data[0].snippet;
  expect(await snippet('cafe')).toEqual({ before: 'Why is the ', match: 'Café', after: ' menu slow?' });
  expect(await snippet('culp')).toEqual({
    before: '…and winding look, the ',
    match: 'culprit',
    after: ' is the menu cache.',
  });
  expect(await snippet('uber')).toBeNull();
  await expect(search(server, 'x'.repeat(201))).rejects.toThrow('query');
});

test('filters by project and archived state, pages, and leaves out empty threads', async () => {
  const { server, world } = await setUp();
  const ids = [await talk(server, 'topic one'), await talk(server, 'topic two'), await talk(server, 'topic three')];
  const elsewhere = await talk(server, 'topic four', await server.startThread('auto', { cwd: world.user }));
  await server.request('thread/archive', { threadId: ids[1] });
  for (const query of ['', 'topic']) {
    expect(await found(server, query, { cwd: world.cwd })).toEqual([ids[2], ids[0]]);
    expect(await found(server, query, { archived: true })).toEqual([ids[1]]);
    const { data, nextCursor: cursor } = await search(server, query, { limit: 2 });
    expect(data.map(({ thread }) => thread.id)).toEqual([elsewhere, ids[2]]);
    expect(await search(server, query, { cursor })).toMatchObject({
      data: [{ thread: { id: ids[0] } }],
      nextCursor: null,
    });
  }
});

test('follows a running turn, also from another window, and rewinds, forks and deletions', async () => {
  const { server, world, threadId } = await setUp({ mode: 'ask' });
  await talk(server, 'first aardvark', threadId);
  world.model.reply(exec('touch file'), say('Finally a wombat'));
  const turnId = await server.startTurn(threadId, 'second quokka');
  const { id } = await server.approval();
  const other = await Server.start(world);
  const status = async (from: Server) => (await search(from, 'quokka')).data[0].thread.status;
  expect(await status(server)).toEqual({ type: 'active', activeFlags: ['waitingOnApproval'] });
  expect(await status(other)).toEqual({ type: 'active', activeFlags: [] });
  server.send({ id, result: { decision: 'accept' } });
  await server.turnEnd(turnId);
  expect(await found(other, 'quokka wombat')).toEqual([threadId]);

  const ledger = ledgerOf(server, threadId);
  await ledger.rewind(1, 'chat');
  expect([await found(server, 'quokka'), await found(server, 'quokka', { archived: true })]).toEqual([[], []]);
  await ledger.redo();
  expect(await found(server, 'quokka')).toEqual([threadId]);
  await ledger.rewind(1, 'chat');
  // This turn takes the key of the one that was rewound.
  await talk(server, 'third numbat', threadId);
  expect([await found(server, 'quokka'), await found(server, 'numbat')]).toEqual([[], [threadId]]);

  const fork = (await server.request('thread/fork', { threadId })).thread.id;
  await server.request('thread/delete', { threadId });
  expect(await found(server, 'aardvark numbat')).toEqual([fork]);
  expect(storeBytes(world)).toContain('ardvark');
  await server.request('thread/delete', { threadId: fork });
  expect(storeBytes(world)).not.toMatch(/ardvark|uokka|umbat|ombat/);
});

test('a build without FTS5 searches and deletes in a store that one with it has indexed, and the other way round', async () => {
  const world = await makeWorld();
  let server = await Server.start(world);
  const [kept, doomed] = [await talk(server, 'shared aardvark'), await talk(server, 'shared quokka')];
  expect(await found(server, 'shared')).toEqual([doomed, kept]);
  await server.stop();

  renameModule(world, 'fts5', 'absent');
  server = await Server.start(world);
  const added = await talk(server, 'shared wombat');
  expect(await found(server, 'SHAR')).toEqual([added, doomed, kept]);
  await server.request('thread/delete', { threadId: doomed });
  expect(storeBytes(world)).not.toContain('uokka');
  expect(await found(server, 'aard')).toEqual([kept]);
  await server.stop();

  renameModule(world, 'absent', 'fts5');
  server = await Server.start(world);
  expect([await found(server, 'shared'), await found(server, 'quokka')]).toEqual([[added, kept], []]);
  const db = new DatabaseSync(join(world.home, 'threads.sqlite'));
  expect(db.prepare(`SELECT rowid FROM search_index('shared')`).all()).toHaveLength(2);
  db.close();
});

test('finds what was stored before there was a search', async () => {
  const world = await makeWorld();
  const db = new DatabaseSync(join(world.home, 'threads.sqlite'));
  const settings = JSON.stringify({ cwd: world.cwd, model: 'scripted', modelProvider: 'test' });
  db.exec(`${migrations.slice(0, 2).join('')} PRAGMA user_version = 2;
    INSERT INTO threads VALUES ('old', NULL, 'tests', '1', 1, 1, 0, 'Hello', NULL, 0, '${settings}', '{}');
    INSERT INTO turns VALUES (1, 'old', 'turn', 'completed', NULL, 1, 1, NULL);
    INSERT INTO items VALUES (1, 1, '{"type":"agentMessage","text":"An old aardvark"}')`);
  db.close();
  expect(await found(await Server.start(world), 'aardvark')).toEqual(['old']);
});
