// Times the search of threads through the built server. Usage: bench-search.mjs [threads]
import assert from 'node:assert';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { makeProject } from './lib/session.mjs';

const threadCount = Number(process.argv[2] ?? 10_000);
const turnsEach = 5;

let seed = 1;
function random() {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}
const letters = (count) => Array.from({ length: count }, () => 'etaoinshrdlcumwfgypb'[Math.floor(random() * 20)]);
const vocabulary = ['the', 'test', 'file'];
while (vocabulary.length < 30_000) vocabulary.push(letters(3 + Math.floor(random() * 7)).join(''));
/** As in a language, a few words make up most of the text. */
const prose = (count) =>
  Array.from({ length: count }, () => vocabulary[Math.floor(vocabulary.length ** random()) - 1]).join(' ');

/** Copies the one thread that is there, and gives each copy turns of its own. */
function fill(home) {
  const db = new DatabaseSync(join(home, 'threads.sqlite'));
  const addThread = db.prepare(
    `INSERT INTO threads (id, originator, cli_version, created_ms, updated_ms, revision, preview, name, settings, usage)
     SELECT :id, originator, cli_version, :time, :time, 0, :preview, :name, settings, usage FROM threads LIMIT 1`,
  );
  const addTurn = db.prepare(`INSERT INTO turns (thread_id, id, status, started_ms) VALUES (?, ?, 'completed', 0)`);
  const addItem = db.prepare('INSERT INTO items (turn_key, json) VALUES (?, ?)');
  db.exec('BEGIN');
  for (let n = 0; n < threadCount; n++) {
    addThread.run({ id: `thread-${n}`, time: n, preview: prose(12), name: n % 10 === 0 ? prose(4) : null });
    for (let turn = 0; turn < turnsEach; turn++) {
      const key = addTurn.run(`thread-${n}`, `turn-${turn}`).lastInsertRowid;
      const items = [
        { type: 'userMessage', content: [{ type: 'text', text: `${prose(30)} ticket${n}x` }] },
        { type: 'commandExecution', command: `grep -rn ${prose(2)} src/${prose(1)}.ts`, aggregatedOutput: prose(40) },
        { type: 'agentMessage', text: prose(120) },
      ];
      for (const item of items) addItem.run(key, JSON.stringify(item));
    }
  }
  db.exec('COMMIT');
  db.close();
}

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function median(work) {
  const times = [];
  for (let run = 0; run < 7; run++) times.push(await timed(work));
  return times.sort((a, b) => a - b)[3];
}

const project = await makeProject();
let server = await project.start();
const search = async (query, count) =>
  assert.equal(
    (await server.request('reins/thread/search', { query, cwd: project.cwd, limit: 50 })).data.length,
    count,
  );
const figures = { 'a turn in an empty store': await median(() => server.play()) };
await server.stop();
fill(project.home);
server = await project.start();
figures['indexing all of it, once'] = await timed(() => search('ticket7x', 1));
await server.stop();
server = await project.start();
figures['first search after a start'] = await timed(() => search('ticket8x', 1));
const queries = {
  'the list': ['', 50],
  'a word in one thread': ['ticket9x', 1],
  'a word in none': ['zzzzzz', 0],
  'the commonest word': ['the', 50],
  'two letters': ['te', 50],
  'two common words and a rare one': ['the test ticket9x', 1],
  'a phrase': ['"the test"', 50],
};
for (const [name, [query, count]] of Object.entries(queries)) figures[name] = await median(() => search(query, count));
figures['a turn'] = await median(() => server.play());
let next = 100;
figures['a fork'] = await median(() => server.request('thread/fork', { threadId: 'thread-1', excludeTurns: true }));
figures['deleting a thread'] = await median(() => server.request('thread/delete', { threadId: `thread-${next++}` }));
await server.stop();
project.remove();
console.table(
  Object.fromEntries(Object.entries(figures).map(([name, ms]) => [name, { ms: Number(ms.toPrecision(3)) }])),
);
