import { existsSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { ledgerOf } from '../support/ledger';
import { Server, setUp } from '../support/server';
import { exec, makeWorld, patch, say, wait } from '../support/world';

const pageBytes = 4096;

function garble(path: string, start: number, length: number): void {
  writeFileSync(path, readFileSync(path).fill(0xa5, start, start + length));
}

function query(path: string, sql: string) {
  const db = new DatabaseSync(path);
  try {
    return db.prepare(sql).all();
  } finally {
    db.close();
  }
}

const garblePageOf = (path: string, text: string) =>
  garble(path, Math.floor(readFileSync(path).indexOf(text) / pageBytes) * pageBytes, pageBytes);

/** Twelve threads, each with an answer that fills most of a page. Unless `inLog`, all is in the main file. */
async function filledStore({ inLog = false } = {}) {
  const world = await makeWorld();
  const server = await Server.start(world);
  const ids = [];
  for (let index = 0; index < (inLog ? 4 : 12); index++) {
    world.model.reply(say(`Answer ${index} ${'.'.repeat(3000)}`));
    ids.push(await server.startThread());
    await server.turn(ids[index], `Question ${index}`);
  }
  await server.kill();
  const path = join(world.home, 'threads.sqlite');
  if (!inLog) query(path, 'PRAGMA wal_checkpoint(TRUNCATE)');
  return { world, path, ids };
}

const inItems = (index: number) => `"type":"agentMessage","text":"Answer ${index} `;

/** How many threads still have their answer. A read may be the one that meets the damage, and is then tried again. */
async function countAnswers(server: Server): Promise<number> {
  let count = 0;
  for (const { id } of (await server.request('thread/list', { limit: 100 })).data) {
    const turns = await server.turns(id).catch((error) => {
      expect(error.message).toContain('has been repaired');
      return server.turns(id);
    });
    count += Number(JSON.stringify(turns).includes('Answer'));
  }
  return count;
}

test.each([
  ['a garbled header', false, (path) => garble(path, 0, 100), 12, 12],
  ['a garbled first page', false, (path) => garble(path, 0, pageBytes), 12, 12],
  ['a garbled page in the middle', false, (path) => garblePageOf(path, inItems(5)), 11, 11],
  ['a garbled record', false, (path) => garble(path, readFileSync(path).indexOf(inItems(5)), 8), 11, 11],
  ['a file that is cut short', false, (path) => truncateSync(path, readFileSync(path).indexOf(inItems(9))), 8, 9],
  ['an empty file', false, (path) => truncateSync(path), 0, 0],
  ['an empty file beside its log', true, (path) => truncateSync(path), 4, 4],
  ['a log with a garbled header', true, (path) => garble(`${path}-wal`, 0, 32), 0, 0],
  ['a garbled log', true, (path) => garble(`${path}-wal`, readFileSync(`${path}-wal`).indexOf('Answer 2'), 8), 2, 2],
  [
    'a log that is cut short',
    true,
    (path) => truncateSync(`${path}-wal`, readFileSync(`${path}-wal`).indexOf('Answer 2')),
    2,
    2,
  ],
])('%s is reported and set aside, and what can be read is saved', async (_, inLog, damage, least, most) => {
  const { world, path } = await filledStore({ inLog });
  damage(path);
  const suffixes = inLog ? ['', '-wal'] : [''];
  const damaged = suffixes.map((suffix) => readFileSync(path + suffix));

  // All meet it at once, and one repairs it.
  const servers = await Promise.all([1, 2, 3].map(() => Server.start(world)));
  for (const count of await Promise.all(servers.map(countAnswers))) expect(count).toBeOneOf([least, most]);
  const [folder, ...others] = readdirSync(join(world.home, 'damaged'));
  const aside = join(world.home, 'damaged', folder, 'threads.sqlite');
  expect(others).toEqual([]);
  expect(suffixes.map((suffix, index) => readFileSync(aside + suffix).equals(damaged[index]))).not.toContain(false);

  for (const server of servers) {
    world.model.reply(say('Afterwards'));
    expect((await server.turn(await server.startThread())).status).toBe('completed');
    expect(server.all('configWarning')).toEqual([
      {
        summary: expect.stringContaining('was damaged'),
        details: expect.stringContaining(aside),
        path: aside,
        'reins/isDamage': true,
      },
    ]);
  }
  expect((await servers[0].request('reins/thread/search', { query: 'afterwards' })).data).toHaveLength(3);
  expect(query(path, 'PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }]);
});

test("another window's turn goes on through a repair, and none of it lands in the old file", async () => {
  const { world, path, ids } = await filledStore();
  garblePageOf(path, inItems(5));
  const [working, reading] = [await Server.start(world), await Server.start(world)];
  const goOn = Promise.withResolvers<void>();
  world.model.reply([wait(goOn.promise), patch('*** Add File: a', '+a')], say('Done'));
  const turnId = await working.startTurn(ids[0], 'Before');
  await expect.poll(() => world.model.requests.length).toBe(13);
  await countAnswers(reading);
  await working.startTurn(ids[0], 'After');
  goOn.resolve();
  expect((await working.turnEnd(turnId)).status).toBe('completed');
  expect((await reading.turns(ids[0]))[1].items.map(({ type }) => type)).toEqual([
    'userMessage',
    'userMessage',
    'fileChange',
    'agentMessage',
  ]);
  expect(readFileSync(`${working.all('configWarning')[0].path}-wal`).includes('After')).toBe(false);
  await ledgerOf(reading, ids[0]).undo();
  expect(world.exists('a')).toBe(false);
});

test('a repair that a crash cut short is finished at the next start', async () => {
  const { world, path } = await filledStore();
  writeFileSync(`${path}.ready`, readFileSync(path));
  rmSync(path);
  writeFileSync(`${path}-wal`, 'The log of the damaged store, which had yet to be moved');
  expect(await countAnswers(await Server.start(world))).toBe(12);
});

test('with no room for a repair, or a home that cannot be written, the cause is named and the file stays', async () => {
  const { world, path } = await filledStore();
  garble(path, 0, 100);
  const damaged = readFileSync(path);
  const under = (...mounts: string[]) =>
    Server.start(world, { through: ['bwrap', '--dev-bind', '/', '/', ...mounts, '--'] });
  await expect((await under('--ro-bind', world.home, world.home)).startThread()).rejects.toThrow(
    /thread store.*read-only file system/,
  );
  const small = await under('--size', '300000', '--tmpfs', world.home, '--bind', path, path);
  await expect(small.request('thread/list')).rejects.toThrow(/it is damaged.*stays as it is.*(no space|full)/);
  expect(readFileSync(path).equals(damaged)).toBe(true);
});

test('a store from a newer version is refused and left as it is, also by a process that has it open', async () => {
  const { server, world, threadId } = await setUp();
  const path = join(world.home, 'threads.sqlite');
  query(path, 'PRAGMA user_version = 999');
  const files = () => ['', '-wal'].map((suffix) => readFileSync(path + suffix).toString('base64'));
  const before = files();
  await expect(server.startTurn(threadId)).rejects.toThrow(/newer Reins \(format 999.*Update Reins/);
  await expect((await Server.start(world)).request('thread/list')).rejects.toThrow('newer Reins');
  expect([files(), existsSync(join(world.home, 'damaged'))]).toEqual([before, false]);
});

test.each([
  ['garbled in its index', (path) => garble(path, 2 * 16384, 16384), true],
  ['garbled in its totals', (path) => garble(path, 3 * 16384, 16384), true],
  ['cut short', (path) => truncateSync(path, 20_000), true],
  ['empty', (path) => truncateSync(path), true],
  ["garbled in a file's bytes", (path) => garble(path, readFileSync(path).indexOf('precious'), 4), false],
])('a snapshot that is %s is made again, and an undo writes nothing of it', async (_, damage, isUndone) => {
  const { server, world, model, threadId, play } = await setUp({ files: { a: 'precious\n' } });
  // A file that has only just changed is read again at the next start.
  await play(exec('sleep 2.2; touch a.done'));
  await server.stop();
  const snapshots = join(world.home, 'snapshots');
  damage(
    join(
      snapshots,
      readdirSync(snapshots).find((name) => name.endsWith('.sqlite')),
    ),
  );
  const next = await Server.start(world);
  const { undo } = ledgerOf(next, threadId);
  model.reply(exec('echo 1 >> a'), say('Done'), exec('echo 2 >> a'), say('Done'));
  const { untracked } = await undo({ turnId: (await next.turn(threadId)).id });
  const expected = isUndone || untracked.length === 0 ? 'precious\n' : 'precious\n1\n';
  expect(world.read('a')).toBe(expected);
  await undo({ turnId: (await next.turn(threadId)).id });
  expect(world.read('a')).toBe(expected);
});

test('garbled content in the ledger is never written to a file', async () => {
  const { world, threadId, play } = await setUp({ files: { a: 'precious\n' } });
  const { id: turnId } = await play(exec('rm a'));
  query(join(world.home, 'threads.sqlite'), `UPDATE content_bytes SET bytes = CAST('prXXXXus' AS BLOB)`);
  const { untracked } = await ledgerOf(await Server.start(world), threadId).undo({ turnId });
  expect([world.exists('a'), untracked[0].reason]).toEqual([false, 'its earlier content is no longer stored']);
});

test.each(['', '{"provider test":{"value":{"apiKey":"dummy-k', '\0\0\0\0', '{"provider test":1}'])(
  'damaged sign-ins are set aside once, and the user can sign in again (%#)',
  async (text) => {
    const world = await makeWorld();
    world.configure('');
    writeFileSync(join(world.home, 'secrets.json'), text);
    const servers = await Promise.all([1, 2].map(() => Server.start(world)));
    for (const { account } of await Promise.all(servers.map((server) => server.request('account/read'))))
      expect(account).toBeNull();
    await servers[0].request('account/login/start', { type: 'apiKey', apiKey: 'dummy-key' });
    expect((await servers[1].request('account/read')).account).toMatchObject({ type: 'apiKey' });
    const warnings = servers.flatMap((server) => server.all('configWarning'));
    expect(warnings.map(({ path }) => readFileSync(path, 'utf8'))).toEqual([text]);
  },
);

test('a damaged note in the journal is set aside, and the first client is told', async () => {
  const world = await makeWorld();
  world.write(join(world.home, 'journal', '1-dead.1'), '');
  const server = await Server.start(world);
  const { params } = await server.until(({ method }) => method === 'configWarning');
  expect([existsSync(params.path), readdirSync(join(world.home, 'journal'))]).toEqual([true, []]);
});

test('compiled code is kept for the next start, and made again if it is garbled', async () => {
  const world = await makeWorld();
  const folder = join(world.home, 'cache', 'code');
  const files = () => readdirSync(folder).map((name) => join(folder, name));
  const takeTurn = async () => {
    const server = await Server.start(world);
    world.model.reply(say('Hello.'));
    expect((await server.turn(await server.startThread())).status).toBe('completed');
    await server.stop();
  };
  await takeTurn();
  expect(files().length).toBeGreaterThan(1);
  for (const path of files()) garble(path, 200, 4000);
  await takeTurn();
  for (const path of files()) expect(readFileSync(path).includes(Buffer.alloc(4000, 0xa5))).toBe(false);
});
