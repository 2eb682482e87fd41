import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { migrations } from '../../server/store/migrations';
import { ledgerOf } from '../support/ledger';
import { installSample, sampleFormats } from '../support/samples';
import { expectWellFormed, Server } from '../support/server';
import { makeWorld, say } from '../support/world';

test('the present format has a sample: `npm run sample-store` writes it', () => {
  expect(sampleFormats).toContain(migrations.length);
});

test.each(sampleFormats)('a store of format %i opens, reads whole, takes turns and undoes', async (format) => {
  const world = await makeWorld();
  const { threads, before, after } = installSample(format, world.home);
  const { main, fork, archived, rewound } = threads;
  expect(readFileSync(join(world.home, 'threads.sqlite'), 'latin1')).not.toMatch(
    /\/var\/|\/tmp\/|\/home\/|\/root|\/work/,
  );
  for (const [name, text] of Object.entries<string>(after)) world.write(name, Buffer.from(text, 'latin1'));
  const files = () =>
    Object.fromEntries(readdirSync(world.cwd).map((name) => [name, readFileSync(world.path(name), 'latin1')]));
  const server = await Server.start(world, {
    // The sample's project is at /srv/project.
    through: ['bwrap', '--dev-bind', '/', '/', '--tmpfs', '/srv', '--bind', world.cwd, '/srv/project', '--'],
    args: ['-c', `model_providers.script.base_url=${world.model.url}`],
  });

  const listed = async (params: object) => (await server.request('thread/list', params)).data.map(({ id }) => id);
  expect([await listed({}), await listed({ archived: true })]).toEqual([[rewound.id, fork.id, main.id], [archived.id]]);
  for (const { status, ...thread } of [main, fork, archived, rewound])
    expect((await server.request('thread/read', { threadId: thread.id, includeTurns: true })).thread).toMatchObject(
      thread,
    );
  expect(new Set(main.turns.flatMap(({ items }) => items.map(({ type }) => type))).size).toBe(12);
  expect((await server.request('reins/thread/search', { query: 'another way' })).data).toMatchObject([
    { thread: { id: fork.id } },
  ]);

  expect(await ledgerOf(server, rewound.id).redo()).toEqual({ fileCount: 1, messageCount: 1 });
  expect(world.read('rewound.txt')).toBe('back again\n');
  await server.request('thread/unarchive', { threadId: archived.id });
  for (const [{ id: threadId }, remembered] of [
    [main, /The files were changed.*data:image\/png;base64,iVBOR.*A blank picture/],
    [fork, /Go another way.*Half an ans/],
    [archived, /An old answer/],
    [rewound, /Kept.*Taken back/],
  ]) {
    await server.request('thread/resume', { threadId });
    world.model.reply(say('Done'));
    expect((await server.turn(threadId)).status).toBe('completed');
    const { input } = world.model.requests.at(-1).body;
    expectWellFormed(input);
    expect(JSON.stringify(input)).toMatch(remembered);
  }
  for (const { id } of [main, rewound]) await ledgerOf(server, id).undo();
  expect(files()).toEqual(before);
  expect(server.all('configWarning')).toEqual([]);
});
