import assert from 'node:assert/strict';
import { patch, say } from '../lib/scripted-model.mjs';
import { counted, MB, median, medianTime, memory, ms, repeat, timed } from './measure.mjs';
import { burst, checkDone, checkSums, command, makeProse, many, paragraph, sum } from './work.mjs';

export const title = 'Threads';

const pageSize = 25;

/** Returns a new server, with the time that it took to resume the thread. */
async function resumeAfresh(project, threadId, turnCount) {
  await project.stop();
  const server = await project.launch();
  const resume = await timed(async () =>
    assert.equal((await server.request('thread/resume', { threadId })).thread.turns.length, turnCount, 'turns resumed'),
  );
  return { server, resume };
}

async function long({ project, scaled }) {
  const count = scaled(200);
  const first = await project.launch();
  const threadId = await first.startThread();
  const turns = await repeat(count, () => timed(() => first.play(threadId, say(paragraph))));
  const { server, resume } = await resumeAfresh(project, threadId, count);
  const fork = await timed(async () =>
    assert.equal((await server.request('thread/fork', { threadId })).thread.turns.length, count, 'turns forked'),
  );
  return [
    ms(`Turn ${count.toLocaleString('en')} of a thread`, median(turns.slice(-9)), 4),
    ms('Resume it', resume, 6),
    ms('Fork it', fork, 10),
  ];
}

/** Each turn runs a command with a kilobyte of output, changes a line of one file, and answers. */
async function working({ project, scaled }) {
  const count = scaled(100);
  project.write('notes.txt', many(count + 1, (n) => `todo ${n}\n`).join(''));
  const work = (server, threadId, n) => {
    const edit = patch('*** Update File: notes.txt', '@@', `-todo ${n}`, `+done ${n}`);
    return timed(() => server.play(threadId, command('seq 280'), edit, say(paragraph)));
  };
  const first = await project.launch();
  const threadId = await first.startThread();
  const turns = await repeat(count, (n) => work(first, threadId, n));
  const { server, resume } = await resumeAfresh(project, threadId, count);
  const next = await work(server, threadId, count);
  for (const type of ['commandExecution', 'fileChange']) checkDone([...first.items, ...server.items], type, count + 1);
  return [
    ms('An early turn with a command and a patch', median(turns.slice(0, 9))),
    ms(`Turn ${count.toLocaleString('en')} of them`, median(turns.slice(-9))),
    ms('Resume that thread', resume),
    ms('The turn after that', next),
  ];
}

async function parallel({ project, scaled }) {
  const count = scaled(50);
  const server = await project.launch();
  const time = await timed(() =>
    Promise.all(many(count, async () => server.play(await server.startThread(), sum, sum, burst(200)))),
  );
  checkSums(server.items, 2 * count);
  const loaded = memory(server.pid);
  await project.stop();
  const fresh = await project.launch();
  const list = await timed(() => checkPage(fresh, 'thread/list', {}, count));
  return [
    ms(`${counted(count, 'thread')} at once`, time, 4),
    MB('Memory with them loaded', loaded, 2),
    ms('First `thread/list` page', list, 4),
  ];
}

async function checkPage(server, method, params, matchCount) {
  const page = await server.request(method, { limit: pageSize, ...params });
  assert.equal(page.data.length, Math.min(pageSize, matchCount), `threads for ${JSON.stringify(params)}`);
  return page;
}

const storedThreads = 1000;
const threadsOfServer = 250;

/** Through the protocol, so that each side stores them as it would. */
async function fillStore({ project, scaled }) {
  const prose = makeProse();
  const count = scaled(storedThreads);
  for (let made = 0; made < count; made += threadsOfServer) {
    // Codex would otherwise start a login shell for each thread.
    const server = await project.launch('-c', 'features.shell_snapshot=false');
    await repeat(Math.min(threadsOfServer, count - made), async (n) => {
      const prompt = project.prompt(say(`${prose(650)} in the test`));
      await server.turn(await server.startThread(), `ticket${made + n}x ${prose(150)} ${prompt}`);
    });
    await project.stop();
  }
}

async function stored({ project, scaled, isReins }) {
  const count = scaled(storedThreads);
  const server = await project.launch();
  const list = (params, matchCount) => checkPage(server, 'thread/list', params, matchCount);
  const first = await timed(() => list({}, count));
  let cursor;
  const pages = await repeat(Math.ceil(count / pageSize), (page) =>
    timed(async () => {
      cursor = (await list({ cursor }, count - page * pageSize)).nextCursor;
    }),
  );
  const figures = [
    ms(`First page of ${counted(count, 'stored thread')}`, first),
    ms('A late page', median(pages.slice(-5))),
    ms('The oldest, by a word of its title', await medianTime(5, () => list({ searchTerm: 'ticket0x' }, 1))),
  ];
  if (!isReins) return figures;

  const search = (query, matchCount) =>
    checkPage(server, 'reins/thread/search', { query, cwd: project.cwd }, matchCount);
  await search('ticket0x', 1);
  for (const [what, query, matchCount] of [
    ['a word in one thread', 'ticket0x', 1],
    ['the commonest word', 'the', count],
    ['a phrase', '"the test"', count],
    ['two common words and a rare one', 'the test ticket0x', 1],
  ])
    figures.push(ms(`Full-text search for ${what}`, await medianTime(5, () => search(query, matchCount))));
  return figures;
}

export const scenarios = {
  long: { run: long },
  working: { run: working },
  parallel: { run: parallel },
  stored: { prepare: fillStore, run: stored },
};
