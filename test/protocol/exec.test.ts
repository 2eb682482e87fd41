import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Codex } from '@openai/codex-sdk';
import { expect, test } from 'vitest';
import { Connection } from '../../server/client/connection';
import { parseAddress } from '../../server/transport/address';
import { dial } from '../../server/transport/dial';
import { cli, onTerminal, shell } from '../support/cli';
import { startListener, startRelay } from '../support/remote';
import { reins, Server } from '../support/server';
import { call, escalate, exec, makeWorld, patch, png, refuse, say, think, type World } from '../support/world';

const schema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'], additionalProperties: false };
const writing = ['-s', 'workspace-write'];
const sleeper = () => exec('sleep 613', { yield_time_ms: 30_000 });
const sleepers = (world: World) => world.processes().filter((line) => line === 'sleep 613');
const threadIdOf = ({ stderr }) => /^Thread (\S+)/m.exec(stderr)[1];
const eventsOf = ({ stdout }) =>
  stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

test('the unmodified Codex SDK runs, streams, resumes, sends images and a schema, and aborts', async () => {
  const world = await makeWorld({ files: { 'a.txt': 'one\n', 'shot.png': png, '../more/keep': '' } });
  const { model } = world;
  const codex = new Codex({
    codexPathOverride: reins,
    env: world.env,
    config: { developer_instructions: 'Be brief.' },
  });
  const options = {
    model: 'chosen',
    sandboxMode: 'workspace-write',
    workingDirectory: world.cwd,
    additionalDirectories: [world.path('../more')],
    skipGitRepoCheck: true,
    threadSource: 'tests',
    modelReasoningEffort: 'low',
    networkAccessEnabled: false,
    webSearchEnabled: false,
    approvalPolicy: 'on-failure',
  } as const;
  const thread = codex.startThread(options);
  const plan = (status: string) => call('update_plan', { plan: [{ step: 'Edit', status }] });
  model.reply(
    [think('Hm.'), plan('in_progress')],
    exec('echo hi | tee ../more/made'),
    [patch('*** Update File: a.txt', '@@', '-one', '+two'), plan('completed')],
    say('Done\u2028now.'),
  );
  const first = await thread.run([
    { type: 'text', text: 'Go' },
    { type: 'local_image', path: world.path('shot.png') },
  ]);
  expect(first).toMatchObject({
    finalResponse: 'Done\u2028now.',
    usage: { input_tokens: 400, cached_input_tokens: 0, output_tokens: 40 },
    items: [
      { type: 'reasoning', text: 'Hm.' },
      { type: 'command_execution', aggregated_output: 'hi\n', exit_code: 0, status: 'completed' },
      { type: 'file_change', changes: [{ path: world.path('a.txt'), kind: 'update' }], status: 'completed' },
      { type: 'agent_message' },
      { type: 'todo_list', items: [{ text: 'Edit', completed: true }] },
    ],
  });
  expect([world.read('a.txt'), world.read('../more/made')]).toEqual(['two\n', 'hi\n']);
  expect(JSON.stringify(model.requests[0].body)).toMatch(/Be brief\..*data:image\/png|data:image\/png.*Be brief\./);

  model.reply(say('```json\n{"n":1}\n```'));
  const resumed = codex.resumeThread(thread.id, { ...options, modelReasoningEffort: 'high' });
  const events = await Array.fromAsync((await resumed.runStreamed('Count', { outputSchema: schema })).events);
  expect(events).toMatchObject([
    { type: 'thread.started', thread_id: thread.id },
    { type: 'turn.started' },
    { type: 'item.completed', item: { id: 'item_0', type: 'agent_message', text: '{"n":1}' } },
    { type: 'turn.completed', usage: { input_tokens: 500 } },
  ]);
  expect(model.texts()).toEqual(expect.arrayContaining(['Go', 'Count']));
  expect(model.requests.at(-1).body).toMatchObject({
    model: 'chosen',
    reasoning: { effort: 'high' },
    text: { format: { schema } },
  });

  model.reply(refuse(401, { message: 'Who are you?' }), sleeper());
  await expect(thread.run('Fail')).rejects.toThrow('Who are you?');
  const abort = new AbortController();
  const aborted = thread.run('Sleep', { signal: abort.signal });
  await expect.poll(() => sleepers(world)).not.toEqual([]);
  abort.abort();
  await expect(aborted).rejects.toMatchObject({ name: 'AbortError' });
  await expect.poll(() => sleepers(world)).toEqual([]);
});

test('it only reads unless told otherwise, never waits, and leaves the mode of a thread alone', async () => {
  const world = await makeWorld();
  const { model } = world;
  const attempt = async (name: string, ...args: string[]) => {
    model.reply(exec(`touch ${name}`), say('Tried.'));
    const result = await cli(world, ['exec', ...args, 'Go']);
    expect(result).toMatchObject({ code: 0, stdout: 'Tried.\n' });
    return { ...result, wrote: world.exists(name) };
  };
  const first = await attempt('a');
  expect(first).toMatchObject({ wrote: false, stderr: expect.stringMatching(/read-only.*\$ touch a.*Exit code 1/s) });
  const threadId = threadIdOf(first);
  expect((await attempt('../b', 'resume', '--last', '--yolo', '-m', 'other')).wrote).toBe(true);
  expect((await attempt('c', 'resume', threadId)).wrote).toBe(false);

  const sidebar = await Server.start(world);
  expect(await sidebar.request('thread/resume', { threadId })).toMatchObject({
    model: 'scripted',
    approvalPolicy: 'on-request',
    sandbox: { type: 'workspaceWrite' },
  });
  await sidebar.request('thread/name/set', { threadId, name: 'my work' });
  await sidebar.request('config/value/write', { keyPath: 'sandbox_mode', value: 'workspace-write' });
  expect((await attempt('d', 'resume', 'my work')).wrote).toBe(true);
  await sidebar.request('reins/thread/permissions/set', { threadId, approvalPolicy: 'never', sandbox: 'read-only' });
  expect((await attempt('e', 'resume', threadId)).wrote).toBe(false);

  const askFirst = ['-c', 'approval_policy=untrusted'];
  expect(await attempt('f', ...askFirst)).toMatchObject({ wrote: false, stderr: expect.stringContaining('Refused.') });
  expect((await attempt('g', ...askFirst, '--full-auto')).wrote).toBe(true);

  model.reply(
    [escalate('touch ../h'), call('request_user_input', { questions: [{ id: 'q', question: '?' }] })],
    say('No.'),
  );
  const { stdout } = await cli(world, ['exec', 'Go', '--json']);
  expect(eventsOf({ stdout })[3].item).toMatchObject({ status: 'failed', note: expect.stringContaining('not allow') });
  expect([world.exists('../h'), model.outputs()[1]]).toEqual([false, expect.stringContaining('no answer')]);
});

test('the prompt comes from the arguments, standard input or both', async () => {
  const world = await makeWorld();
  const { model } = world;
  const sent = async (start: () => ReturnType<typeof cli>) => {
    model.reply(say('Ok.'));
    expect(await start()).toMatchObject({ code: 0, stdout: 'Ok.\n' });
    return model.texts().at(-1);
  };
  const given = (args: string[], input?: string | Buffer | null) =>
    sent(() => cli(world, ['exec', ...args], { input }));
  expect(await given(['-'], Buffer.from('\ufeffXin chào', 'utf16le'))).toBe('Xin chào');
  expect(await given(['Why?'], Buffer.from('caf\xe9\n', 'latin1'))).toBe('Why?\n\n<stdin>\ncaf\ufffd\n</stdin>');
  expect(await given(['--', 'review'])).toBe('review');
  expect(await given(['Idle'], null)).toBe('Idle');
  const slow = '{ until grep -qs Waiting log; do sleep 0.1; done; echo late; } | "$REINS" exec Slow 2>log';
  expect(await sent(() => shell(world, slow))).toBe('Slow\n\n<stdin>\nlate\n</stdin>');

  model.reply(sleeper());
  const hasty = cli(world, ['exec', 'Go'], { input: null });
  await expect.poll(() => sleepers(world)).not.toEqual([]);
  hasty.child.stdin.end('late');
  expect(await hasty).toMatchObject({ code: 1, stderr: expect.stringContaining('came after the turn had started') });
});

test('misuse is refused before the model is asked, and leaves no thread', async () => {
  const world = await makeWorld({ files: { 'bad.json': '{"type":"thing"}', 'text.png': 'text' } });
  const refusals: [string, number, string][] = [
    ['"$REINS" exec', 2, 'no prompt'],
    ['"$REINS" exec two words', 2, 'in quotes'],
    ['"$REINS" exec -s open Go', 2, '--sandbox takes'],
    ['"$REINS" exec -s read-only --yolo Go', 2, 'both for a sandbox'],
    ['"$REINS" exec review --base main --uncommitted', 2, 'only one'],
    ['"$REINS" exec --output-schema bad.json Go', 2, 'Cannot use the schema'],
    ['"$REINS" exec -o missing/out Go', 2, 'Cannot write missing/out'],
    ['"$REINS" exec -o . Go', 2, 'is a directory'],
    ['"$REINS" exec --add-dir missing Go', 2, 'no directory'],
    ['"$REINS" exec Go < <(yes)', 2, 'over the limit'],
    ['printf "\\xff" | "$REINS" exec', 2, 'not valid UTF-8'],
    ['"$REINS" exec -i text.png Go', 1, 'not a PNG'],
    ['"$REINS" exec resume --last Go', 1, 'no thread in'],
  ];
  for (const [line, code, cause] of refusals)
    expect(await shell(world, line), line).toEqual({ code, stdout: '', stderr: expect.stringContaining(cause) });
  expect((await (await Server.start(world)).request('thread/list')).data).toEqual([]);
});

test('-o gets only an answer that fits, and no answer is lost', async () => {
  const world = await makeWorld({
    files: { 's.json': `\ufeff${JSON.stringify(schema)}\r\n`, out: 'old', '../mine': 'mine' },
  });
  const run = (...replies) => {
    world.model.reply(...replies);
    return cli(world, ['exec', 'Go', '--output-schema', 's.json', '-o', 'out', ...writing]);
  };
  const misfit = await run(say('{"n":"one"}'));
  expect(misfit).toEqual({ code: 3, stdout: '', stderr: expect.stringMatching(/"one".*answer\/n must be number/s) });
  expect((await run(refuse(400, { message: 'No.' }))).code).toBe(1);
  expect(world.read('out')).toBe('old');
  expect(await run(say('{"n":1}'))).toMatchObject({ code: 0, stdout: '{"n":1}\n' });
  expect(world.read('out')).toBe('{"n":1}');

  const linked = await run(exec('ln -sf ../mine out'), say('{"n":2}'));
  expect(linked).toMatchObject({ code: 1, stderr: expect.stringMatching(/\{"n":2\}.*Cannot write out/s) });
  expect(world.read('../mine')).toBe('mine');
  world.model.reply(say('Precious.'));
  const full = await shell(world, '"$REINS" exec Go >/dev/full');
  expect(full).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Precious\..*Cannot write to standard output/s),
  });
});

test('a signal or a closed pipe stops the turn and its commands, and a held thread is refused', async () => {
  const world = await makeWorld();
  const server = await Server.start(world);
  for (const [signal, code] of [
    ['SIGINT', 130],
    ['SIGTERM', 143],
    ['SIGHUP', 129],
  ] as const) {
    world.model.reply(sleeper());
    const running = cli(world, ['exec', '--json', 'Go']);
    await expect.poll(() => sleepers(world)).not.toEqual([]);
    const second = await cli(world, ['exec', 'resume', '--last', 'Me too']);
    expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining('running in another window') });
    running.child.kill(signal);
    expect((await running).code).toBe(code);
    const events = eventsOf(await running);
    expect(events.slice(-2).map(({ type }) => type)).toEqual(['item.completed', 'error']);
    const { thread } = await server.request('thread/read', { threadId: events[0].thread_id, includeTurns: true });
    expect([thread.turns[0].status, sleepers(world)]).toEqual(['interrupted', []]);
  }

  world.model.reply([exec('until [ -e closed ]; do sleep 0.1; done'), sleeper()]);
  const piped = await shell(world, '"$REINS" exec --json Go | { head -3 >/dev/null; exec <&-; touch closed; }');
  expect(piped).toEqual({ code: 141, stdout: '', stderr: 'reins: Standard output was closed.\n' });
  expect(sleepers(world)).toEqual([]);
  world.model.reply(say('line\n'.repeat(100_000)));
  const enough = await shell(world, '"$REINS" exec Go | head -1');
  expect(enough).toEqual({ code: 0, stdout: 'line\n', stderr: expect.not.stringContaining('line') });
});

test('escapes from the model and from commands reach no terminal, and a pipe gets the exact answer', async () => {
  const world = await makeWorld();
  const answer = 'A\x1b]0;title\x07B\x1b[2JC\x9b\b';
  const replies = () => world.model.reply([say(answer), exec("printf 'x\\033[31my\\a' # \x1b[1A")], say(answer));
  const controls = /(?![\r\n])\p{Cc}/u;
  replies();
  const { stdout: screen } = await onTerminal(world, '"$REINS" exec Go', { NO_COLOR: '1' });
  expect(screen).toMatch(/ABC.*\| xy.*ABC/s);
  expect(screen).not.toMatch(controls);
  replies();
  expect(await cli(world, ['exec', 'Go'])).toMatchObject({
    stdout: `${answer}\n`,
    stderr: expect.not.stringMatching(controls),
  });
  replies();
  expect((await cli(world, ['exec', '--json', 'Go'])).stdout).not.toMatch(controls);
});

test('the key of a run goes to OpenAI alone, before a saved one, and to no command or file', async () => {
  const world = await makeWorld({ config: '[shell_environment_policy]\nignore_default_excludes = true' });
  const { model } = world;
  await cli(world, ['login', '--with-api-key', '--provider', 'openai'], { input: 'saved' });
  const keyOf = async (env: Record<string, string>, ...args: string[]) => {
    model.reply(exec('env'), say('Ok.'));
    expect((await cli(world, ['exec', 'Go', ...args], { env })).code).toBe(0);
    expect(model.outputs()[0]).toContain('PATH=');
    expect(model.outputs()[0]).not.toContain('lent-');
    return model.requests.at(-1).headers.authorization;
  };
  const openai = ['--provider', 'openai'];
  expect(await keyOf({ CODEX_API_KEY: 'lent-1' }, ...openai)).toBe('Bearer lent-1');
  expect(await keyOf({ CODEX_API_KEY: 'lent-1', REINS_API_KEY: 'lent-2' }, ...openai)).toBe('Bearer lent-2');
  expect(await keyOf({ CODEX_API_KEY: 'lent-1' })).toBeUndefined();
  expect(await keyOf({}, ...openai)).toBe('Bearer saved');
  const files = readdirSync(world.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(
    files.filter(({ parentPath, name }) => /lent-\d/.test(readFileSync(join(parentPath, name), 'latin1'))),
  ).toEqual([]);
});

test('review gives findings, a fork and an ephemeral run leave the thread alone, and a worktree the project', async () => {
  const world = await makeWorld({ files: { 'a.js': 'one\n' } });
  const { model } = world;
  const finding = { file: 'a.js', startLine: 1, endLine: 1, severity: 'high', title: 'Wrong', body: 'It is.' };
  model.reply(say(JSON.stringify({ summary: 'One fault.', findings: [finding] })));
  const [{ thread_id: threadId }, , { item }] = eventsOf(
    await cli(world, ['exec', 'review', '--base', 'main', '--json']),
  );
  expect(model.texts().join()).toContain("--merge-base 'main'");
  expect(item).toMatchObject({
    text: expect.stringContaining('a.js:1'),
    findings: [{ ...finding, file: world.path('a.js') }],
  });

  for (const args of [['--ephemeral'], ['resume', threadId, '--ephemeral'], ['fork', threadId]]) {
    model.reply(say('Ok.'));
    expect((await cli(world, ['exec', ...args, 'Go'])).code).toBe(0);
    expect(model.texts().join().includes('One fault.')).toBe(args.length > 1);
  }
  const server = await Server.start(world);
  expect((await server.request('thread/list')).data).toMatchObject([{ forkedFromId: threadId }, { id: threadId }]);
  expect((await server.request('thread/turns/list', { threadId })).data).toHaveLength(1);

  execFileSync('sh', ['-c', 'git init -q && git add . && git -c user.name=t -c user.email=t@t commit -qm one'], {
    cwd: world.cwd,
  });
  model.reply(exec('touch made'), say('Ok.'));
  const { stderr } = await cli(world, ['exec', '--worktree', '-C', world.cwd, '--full-auto', 'Go']);
  expect([world.exists('made'), world.exists(`${/ in (.+)/.exec(stderr)[1]}/made`)]).toEqual([false, true]);
  model.reply(exec('touch made'), say('Ok.'));
  const again = await cli(world, ['exec', '-C', world.cwd, '--full-auto', 'resume', '--last', 'Go']);
  expect([threadIdOf(again), world.exists('made')]).toEqual([threadIdOf({ stderr }), false]);
});

test('a required MCP server is waited for, and ends the run if it fails', async () => {
  const server = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
  const world = await makeWorld({
    config: `[mcp_servers.slow]\nrequired = true\ncommand = "sh"\nargs = ["-c", "sleep 1.5; exec node '${server}'"]\n[mcp_servers.broken]\ncommand = "false"`,
  });
  world.model.reply(call('mcp__slow__echo', { message: 'hi' }), say('Ok.'));
  const events = eventsOf(await cli(world, ['exec', '--json', 'Go']));
  expect(world.model.requests[0].body.tools.map(({ name }) => name)).toContain('mcp__slow__echo');
  expect(events[2].item).toMatchObject({ type: 'error', message: expect.stringContaining('broken has failed') });
  expect(events[4].item).toMatchObject({ type: 'mcp_tool_call', result: { content: [{ text: 'Echo: hi' }] } });
  const failed = await cli(world, ['exec', '-c', 'mcp_servers.broken.required=true', 'Go']);
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining('reins: The MCP server broken') });
});

test('--remote outlasts a cut, steers no running turn, heeds a change of mode, and gives up at a second SIGINT', async () => {
  const world = await makeWorld({ files: { 'shot.png': png } });
  const { url, token } = await startListener(world);
  const relay = await startRelay(url);
  const remote = (...args: string[]) =>
    cli(world, ['exec', '--remote', relay.url, '--remote-auth-token-env', 'TOKEN', ...args], { env: { TOKEN: token } });
  world.model.reply(exec('until [ -e go ]; do sleep 0.1; done'), say('Ok.'));
  const running = remote('-i', 'shot.png', 'Go');
  await expect.poll(() => running.output.stderr).toContain('$ until');
  expect(await remote('resume', '--last', 'Me too')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('A turn is running'),
  });
  relay.cut();
  world.write('go', '');
  expect(await running).toMatchObject({ code: 0, stdout: 'Ok.\n' });
  expect(JSON.stringify(world.model.requests[0].body)).toContain('data:image/png');

  world.model.reply([exec('until [ -e on ]; do sleep 0.1; done'), exec('touch late'), sleeper()]);
  const stranded = remote('--full-auto', 'Go');
  await expect.poll(() => stranded.output.stderr).toContain('$ until');
  const other = await Connection.open({
    clientInfo: { name: 'tests', version: '1' },
    dial: () => dial(parseAddress(url, world.home), token),
  });
  const threadId = threadIdOf(stranded.output);
  await other.request('reins/thread/permissions/set', { threadId, approvalPolicy: 'never', sandbox: 'read-only' });
  await other.close();
  world.write('on', '');
  await expect.poll(() => sleepers(world)).not.toEqual([]);
  expect(world.exists('late')).toBe(false);

  relay.isDown = true;
  relay.cut();
  await expect.poll(() => stranded.child.kill('SIGINT')).toBe(false);
  expect(await stranded).toMatchObject({ code: 130, stderr: expect.not.stringContaining('not confirmed') });
});
