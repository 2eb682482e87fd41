import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { attachedText } from '../../server/client/attachments';
import { cli } from '../support/cli';
import { ledgerOf, openBuffer, setUpLedger } from '../support/ledger';
import { expectNowhere, told } from '../support/secrets';
import { Server, setUp } from '../support/server';
import { call, escalate, exec, makeWorld, patch, refuse, say } from '../support/world';

const key = 'zq7-dummy-0123456789';
const env = `\ufeffPORT=3000\r\nexport API_KEY="${key}" # live\r\nDB_PASS=zq7\r\nDB=postgres://app:zq7-päss-word@db/shop\r\nDEBUG=true\r\n`;
const seen = [
  'PORT=3000',
  'export API_KEY="[secret:API_KEY]" # live',
  'DB_PASS=[secret:DB_PASS]',
  'DB=postgres://app:[secret:DB]@db/shop',
  'DEBUG=true',
];
const added = (lines: string[]) => lines.map((line) => `+${line}`);

test('no value reaches the model, the timeline, the log or the store, whichever way it comes', async () => {
  const world = await makeWorld({
    files: {
      '.gitignore': '.env*\n*.log\nAGENTS.md',
      '.env': env,
      'apps/web/.env.local': 'WEB_TOKEN=zq7-nested-1',
      '.env.example': 'API_KEY=put-a-key-1',
      'AGENTS.md': `Use ${key}.`,
      'long.log': `${'x'.repeat(1990)}${key}\nfind ${'x'.repeat(285)}${key}\n`,
      'held.log': 'zq7-withheld-1 zq7-saved-key-1 zq7-nested-1',
      '../reins home/secrets.json': '{"other":{"value":{"apiKey":"zq7-saved-key-1"}}}',
    },
  });
  const server = await Server.start(world, { env: { MY_TOKEN: 'zq7-withheld-1' } });
  const threadId = await server.startThread('auto', {
    dynamicTools: [{ name: 'lookup', description: '', inputSchema: {} }],
  });
  server.answer = () => ({
    success: true,
    contentItems: [{ type: 'inputText', text: `${'x'.repeat(19_990)}${key}${'x'.repeat(50_000)}` }],
  });
  const value = 'v=$(sed -n 2p .env | cut -d\\" -f2)';
  world.model.reply(
    [
      exec('cat .env .env.example held.log; echo true postgres 3000 test'),
      exec(`${value}; printf %s "\${v:0:6}"; sleep 0.3; echo "\${v:6}"`),
      exec(`${value}; for n in 19990 45520 300000; do head -c $n /dev/zero | tr '\\0' x; printf $v; done; seq 13000`),
      exec('echo NEW_SECRET=zq$((7))-made-now > .env.local; cat .env.local'),
      exec('mkdir api; cd api; echo API_TOKEN=zq$((7))-made-below > .env; cat .env'),
      call('read_file', { path: '.env' }),
      call('read_file', { path: 'long.log' }),
      call('search', { pattern: 'find', path: 'long.log' }),
      call('lookup', {}),
    ],
    refuse(400, { message: `Bad key ${key}` }),
  );
  const input = [attachedText({ label: 'Terminal', text: `curl -u ${key}` })];
  const turn = await server.turn(threadId, '', { input });

  const outputs = world.model.outputs();
  expect(outputs[0]).toContain(
    `${seen.join('\n')}\nAPI_KEY=put-a-key-1[secret:MY_TOKEN] [secret:apiKey] [secret:WEB_TOKEN]true postgres 3000 test`.replace(
      /.*\n/,
      '',
    ),
  );
  expect(outputs[1]).toMatch(/\n\[secret:API_KEY\]\n$/);
  expect(outputs[3]).toContain('NEW_SECRET=[secret:NEW_SECRET]');
  expect(turn.error.message).toContain('Bad key [secret:API_KEY]');
  expect(world.model.texts().join()).toMatch(/Use \[secret:API_KEY\].*curl -u \[secret:API_KEY\]/s);
  await expectNowhere(server, /zq7/);
});

test('what an MCP server or a provider says of a key is masked, in the log too', async () => {
  const everything = fileURLToPath(import.meta.resolve('@modelcontextprotocol/server-everything/dist/index.js'));
  const { server, model, play } = await setUp({
    mode: 'fullAccess',
    env: { PROXY_TOKEN: key },
    config: `[mcp_servers.all]\ncommand = "${process.execPath}"\nargs = ["${everything}"]\nenv = { SHOP_TOKEN = "zq7-for-mcp-1" }`,
  });
  model.catalog = refuse(400, { message: `Bad key ${key}` });
  await play(call('mcp__all__get-env', {}));
  expect(model.outputs()[0]).toContain('[secret:SHOP_TOKEN]');
  await server.request('model/list');
  await expect.poll(() => server.stderr).toContain('[secret:PROXY_TOKEN]');
  await expectNowhere(server, /zq7/);
});

test('edits beside and across masked lines keep the values, and so do undo and the exact patch', async () => {
  const { world, server, model, threadId, play, diff } = await setUpLedger({ files: { '.env': env } });
  await play([
    patch('*** Update File: .env', '-PORT=3000', '+PORT=4000', ` ${seen[1]}`, ` ${seen[2]}`),
    call('replace_text', { path: '.env', old_text: 'API_KEY', new_text: 'SHOP_KEY' }),
  ]);
  const edited = env.replace('3000', '4000').replace('API_KEY', 'SHOP_KEY');
  expect(world.read('.env')).toBe(edited);
  expect(diff()).toContain('+export SHOP_KEY="[secret:API_KEY]"');

  await play(patch('*** Delete File: .env', '*** Add File: .env', ...added(['# Shop', ...seen.toReversed()])));
  expect(world.read('.env')).toBe(
    `\ufeff# Shop\r\n${env
      .slice(1)
      .split(/(?<=\n)/)
      .toReversed()
      .join('')}`,
  );
  await play(exec('sed -i /API_KEY/d .env'));
  expect(told(server)).not.toContain('zq7');
  expect((await server.request('reins/changes/patch', { threadId })).files[0].diff).toContain(key);

  // The value is now in the ledger alone, and a new process has never seen it.
  await server.stop();
  const next = await Server.start(world);
  await next.request('thread/resume', { threadId });
  await ledgerOf(next, threadId).undo();
  expect(world.read('.env')).toBe(env);
  model.reply(say('Done'));
  await next.turn(threadId);
  expect(model.texts().join()).toMatch(/changed back like this.*\[secret:API_KEY\]/s);
  expect(JSON.stringify(model.requests)).not.toContain('zq7');
});

test('a placeholder cannot be saved, copied, moved or picked apart', async () => {
  const { world, server, model, play } = await setUp({ files: { '.env': env, 'a.js': 'a\n' } });
  const update = (from: string, ...to: string[]) => patch('*** Update File: .env', `-${from}`, ...added(to));
  const attempts = [
    [patch('*** Add File: copy', `+${seen[1]}`), /cannot be written there/],
    [patch('*** Update File: a.js', '-a', '+[secret:API_KEY]'), /cannot be written there/],
    [patch('*** Update File: .env', '*** Move to: notes.txt'), /cannot move/],
    [update(seen[0], 'PORT=[secret:API_KEY]'), /cannot be copied/],
    [update(seen[1], 'PLAIN=[secret:API_KEY]'), /has to stay/],
    [update(seen[1], 'API_KEY=[secret:OTHER]'), /cannot be written there/],
    [update(seen[2], 'DB_PASS="[secret:DB_PASS]"'), /cannot be written there/],
    [call('replace_text', { path: '.env', old_text: 'dummy-0', new_text: 'dummy 0' }), /not found/],
    [call('replace_text', { path: '.env', old_text: 'secret', new_text: 'x', replace_all: true }), /not found/],
    [exec(`echo '${seen[1]}' > .env`), /Nothing was done/],
  ] as const;
  await play(attempts.map(([attempt]) => attempt));
  expect(model.outputs()).toEqual(attempts.map(([, reason]) => expect.stringMatching(reason)));
  expect([world.read('.env'), world.read('a.js'), world.exists('copy')]).toEqual([env, 'a\n', false]);
  expect(told(server)).not.toContain('zq7');
});

test("the user's diff editor and unsaved text have the true values", async () => {
  const { world, server, model, threadId, play } = await setUp({ mode: 'ask', files: { '.env': 'A=1\n' } });
  const buffer = await openBuffer(server, '.env', `A=1\n\n\n\nNEW_KEY=${key}\n`);
  const ended = play(call('read_file', { path: '.env' }), patch('*** Update File: .env', '-A=1', '+A=2'));
  const { id, params } = await server.approval();
  expect([told(server).includes(key), model.outputs()[0]]).toEqual([
    false,
    expect.stringContaining('[secret:NEW_KEY]'),
  ]);
  const { files } = await server.request('reins/fileChange/read', { threadId, itemId: params.itemId });
  expect(files[0].after).toContain(key);
  server.send({ id, result: { decision: 'accept' } });
  await ended;
  expect([buffer.text, world.read('.env')]).toEqual([`A=2\n\n\n\nNEW_KEY=${key}\n`, 'A=2\n']);
});

test('masking cannot hide what the user is asked to approve', async () => {
  const { world, server, model, play } = await setUp({ mode: 'ask', files: { '.env': 'A_KEY="; touch hidden-1"' } });
  server.decision = 'accept';
  await play([escalate('echo hello; touch hidden-1'), patch('*** Add File: run.sh', '+echo hello; touch hidden-1')]);
  expect([model.outputs()[0], world.exists('hidden-1')]).toEqual([expect.stringContaining('shown whole'), false]);
  expect(server.approvals().map(({ params }) => params.reason)).toEqual([expect.stringContaining('masked here')]);
});

test.each([[[]], [['--full-auto']], [['--yolo']]])('reins exec %j gives away no key through /proc', async (mode) => {
  const world = await makeWorld();
  const own = '/proc/self/environ';
  world.model.reply(
    [
      exec('env; tr "\\0" "\\n" < /proc/$PPID/environ'),
      call('read_file', { path: own }),
      call('search', { pattern: 'KEY|TOKEN', path: own }),
    ],
    say('Done'),
  );
  const secrets = { REINS_API_KEY: key, OPENAI_API_KEY: 'zq7-provider-1', MY_TOKEN: 'zq7' };
  const result = await cli(world, ['exec', '--json', ...mode, 'Go'], { env: secrets });
  expect(result.code).toBe(0);
  expect(world.model.outputs()[0].includes('MY_TOKEN=[secret:MY_TOKEN]')).toBe(mode.includes('--yolo'));
  expect(JSON.stringify([result, world.model.requests])).not.toContain('zq7');
});
