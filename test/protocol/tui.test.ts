import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { startListener, startRelay } from '../support/remote';
import { reins } from '../support/server';
import { startTerminal, type Terminal } from '../support/terminal';
import {
  answer,
  begin,
  call,
  cut,
  escalate,
  exec,
  makeWorld,
  patch,
  png,
  refuse,
  say,
  type World,
  wait,
} from '../support/world';

async function startTui(world: World, args: string[] = [], options = {}) {
  const terminal = await startTerminal([process.execPath, reins, ...args], { ...world, ...options });
  await terminal.shows(/· (Auto|Ask First|Plan)/);
  return terminal;
}

async function choose(terminal: Terminal, label: string) {
  await terminal.shows('↓ then Enter to choose');
  await terminal.press('Down');
  await terminal.shows('Enter confirms');
  await pick(terminal, label);
}

async function pick(terminal: Terminal, label: string) {
  await terminal.shows(label);
  const selection = async () => (await terminal.screen()).match(/^› .*/gm).slice(-2).join('\n');
  for (let before = await selection(); !before.includes(`› ${label}`); before = await selection()) {
    await terminal.press('Down');
    await expect.poll(selection).not.toBe(before);
  }
  await terminal.press('Enter');
}

async function expectIdle(terminal: Terminal, words: string) {
  await terminal.shows(words);
  await terminal.shows('Ask anything');
}

const occurrences = (text: string, part: string) => text.split(part).length - 1;
const childrenOf = (pid: string) => readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim();
const files = { 'greet.txt': 'hello\nworld\n' };
const edit = () => patch('*** Update File: greet.txt', '@@', ' hello', '-world', '+世界');

test('a turn with reads, a command and a patch, then diff, undo, redo, rewind and resume', async () => {
  const world = await makeWorld({ files });
  const plan = [{ step: 'Greet the world', status: 'completed' }];
  world.model.reply(
    [call('update_plan', { plan }), exec('cat greet.txt'), exec('ls')],
    exec('seq 1 500; exit 3'),
    edit(),
    say('It is **done**.\n\n```js\nlet a = 1;\n```\n\n1. one\n2. two'),
  );
  const terminal = await startTui(world, ['Change the greeting']);
  await terminal.shows('1 file changed');
  const history = await terminal.history();
  expect(history).toContain('● Read greet.txt, listed 1 folder');
  expect(history).toMatch(/\$ seq 1 500; exit 3\n.*│ 1\n.*│ 2\n.*… 493 lines[^●]*│ 500\n.*Exit 3/);
  expect(history).toMatch(/Edit greet.txt \+1 -1\n +1 +hello\n +- world\n +2 \+ 世界/);
  expect(history).toContain('● It is done.\n\n  ```js\n  let a = 1;\n  ```\n\n  1. one\n  2. two\n');
  expect(history).toContain('✓ Greet the world');
  expect(await terminal.styledScreen()).toContain('\x1b[32m+ 世界');
  await terminal.press('C-o');
  await expect.poll(terminal.history).toContain('│ 250\n');

  await terminal.enter('/diff');
  await terminal.shows(/● greet.txt \+1 -1\n +1 +hello\n +- world\n +2 \+ 世界/);
  await terminal.enter('/undo');
  await terminal.shows('Undid 1 file.');
  expect(world.read('greet.txt')).toBe(files['greet.txt']);
  await terminal.enter('/redo');
  await terminal.shows('Brought back 1 file.');
  await terminal.enter('!echo mine$((1+1))');
  await expectIdle(terminal, '│ mine2');
  await terminal.press('C-d');
  expect(await terminal.exitCode()).toBe(0);
  const [, id] = /To go on: reins resume (\S+)/.exec(await terminal.history());

  const resumed = await startTui(world, ['resume', id], { env: { ...world.env, NO_COLOR: '1' } });
  await resumed.shows('│ mine2');
  await resumed.enter('/new');
  await expect.poll(async () => occurrences(await resumed.history(), 'my project')).toBe(2);
  await resumed.enter('/resume greeting');
  await pick(resumed, 'Change the greeting');
  await expect.poll(async () => occurrences(await resumed.history(), 'It is done')).toBe(2);
  await resumed.enter('/rewind');
  await pick(resumed, 'Change the greeting');
  await pick(resumed, 'Code and chat');
  await resumed.shows(/─\n› Change the greeting/);
  expect(world.read('greet.txt')).toBe(files['greet.txt']);
  expect(resumed.bytes()).not.toMatch(/\[[39]\dm/);
});

test('/diff shows new and deleted files, and /undo goes back turn by turn', async () => {
  const world = await makeWorld({ files: { 0: 'zero\n' } });
  const terminal = await startTui(world);
  for (const turn of [1, 2, 3, 4]) {
    world.model.reply(exec(`echo text${turn} > ${turn}; rm -f 0`), say(`Made ${turn}`));
    await terminal.enter(`Make file ${turn}`);
    await terminal.shows(new RegExp(`Made ${turn}\\s+Worked`));
  }
  await terminal.enter('/diff');
  await terminal.shows(/0 -1 deleted\n +- zero.*4 \+1 new\n +1 \+ text4/s);
  for (const turn of [4, 3, 2]) {
    await terminal.enter('/undo');
    await terminal.shows(new RegExp(`back.\\n +${turn} \\+1 new`));
  }
  expect(readdirSync(world.cwd)).toEqual(['1']);
});

test('no key or paste that is meant for the composer approves, and the whole command is shown', async () => {
  const world = await makeWorld();
  const long = `touch first\u202e${'\n# padding'.repeat(60)}\ntouch last`;
  world.model.reply(escalate('touch approved'), escalate(long), say('Finished'));
  const terminal = await startTui(world, ['Go']);
  await terminal.shows('↓ then Enter to choose');
  await terminal.paste('\x1b[B\n', { bracketed: false });
  await expect.poll(terminal.bytes).toMatch(/then Enter to choose.* {2}….*then Enter to choose/s);
  await terminal.type('y1a ');
  await terminal.shows('Ctrl+X, ↓ then Enter');
  await terminal.press('Down', 'Down', 'Tab', 'Enter');
  await terminal.shows('  ↓ then Enter to choose');
  await terminal.press('Up', 'Enter');
  await expect.poll(async () => occurrences(await terminal.history(), '› y1a')).toBe(2);
  await terminal.shows('  ↓ then Enter to choose');
  await terminal.press('Down');
  await terminal.shows('› Allow once');
  await terminal.paste('\nyes\n', { bracketed: false });
  await terminal.shows('  yes');
  await terminal.paste('\x1b[B\nmore\n');
  await terminal.shows('  more');
  expect(world.exists('approved')).toBe(false);

  await terminal.shows('Ctrl+X, ↓ then Enter');
  await terminal.press('C-x');
  await choose(terminal, 'Allow once');
  await terminal.shows('too long for the screen');
  expect(world.exists('approved')).toBe(true);
  expect(await terminal.history()).toMatch(/\$ touch first\\u\{202e\}\n( +# padding\n){60} +touch last/);
  await terminal.shows('  more');
  await terminal.press('C-c');
  await choose(terminal, 'Deny');
  await expectIdle(terminal, 'Finished');
  expect(world.exists('last')).toBe(false);
});

test('the composer: lines, pastes, mentions, skills, images, steering, and a message that is refused', async () => {
  const skill = '---\nname: tidy\ndescription: Tidies up\n---\nFold the socks.';
  const world = await makeWorld({ files: { ...files, 'a.png': png, '.agents/skills/tidy/SKILL.md': skill } });
  const { model } = world;
  const terminal = await startTui(world, ['-i', 'a.png']);
  await terminal.press('a', 'C-j', 'b', 'M-Enter', 'c', 'S-Enter');
  await terminal.paste('d\n\te\n');
  await terminal.paste('f\ng\n', { bracketed: false });
  await terminal.shows('  g');
  await expect.poll(() => terminal.variable('cursor_x')).toBe('2');
  await terminal.type('@gre');
  await terminal.shows('greet.txt');
  await terminal.press('Tab');
  await terminal.type('$ti');
  await terminal.shows('Tidies up');
  await terminal.press('Tab');
  await terminal.shows('@greet.txt $tidy');
  expect(model.requests).toEqual([]);

  const release = Promise.withResolvers();
  model.reply([say('Busy'), wait(release.promise)], [begin('Half an answer'), wait()]);
  await terminal.press('Enter');
  await terminal.shows('● Busy');
  expect(model.texts()).toContain('a\nb\nc\nd\n\te\nf\ng\n@greet.txt $tidy');
  expect(model.texts().join()).toMatch(/\[greet.txt\]\(.*Fold the socks/s);
  expect(JSON.stringify(model.requests)).toContain('input_image');
  await terminal.enter('and also this');
  await terminal.shows(/› and also this[^─]*Working/);
  release.resolve();
  await terminal.shows('● Half an answer');
  expect(model.texts()).toContain('and also this');
  await terminal.press('Escape');
  await expectIdle(terminal, 'Stopped.');

  await terminal.paste('too long '.repeat(120_000));
  await terminal.shows('[paste #1');
  await terminal.press('Enter');
  await terminal.shows(/the limit is.*too long too long/s);
  await terminal.press('C-c', 'C-c');
  await terminal.shows('Ctrl+C again quits');
  await terminal.hides('Ctrl+C again quits');
  await terminal.press('C-c', 'C-c');
  expect(await terminal.exitCode()).toBe(0);
});

test('model, mode, a plan that is carried out, questions, a form, retries and errors', async () => {
  const everything = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
  const config = `[mcp_servers.all]\ncommand = "${process.execPath}"\nargs = ["${everything}", "stdio"]`;
  const world = await makeWorld({ files, config });
  const { model } = world;
  model.catalog = answer(200, { data: [{ id: 'gpt-5' }] });
  const terminal = await startTui(world);
  await terminal.enter('/model');
  await terminal.shows('in use');
  await terminal.type('gpt');
  await terminal.hides('in use');
  await pick(terminal, 'gpt-5');
  await pick(terminal, 'high');
  await terminal.shows('gpt-5 high · Auto');
  await terminal.enter('/mode');
  await pick(terminal, 'Ask First');
  await terminal.shows('gpt-5 high · Ask First');

  const questions = [
    { id: 'colour', question: 'Which colour?', options: [{ label: 'Red' }, { label: 'Blue' }] },
    { id: 'name', question: 'Which name?' },
  ];
  model.reply(
    call('request_user_input', { questions }),
    say('The plan'),
    edit(),
    [begin('Lost\n\nwords\n'), cut()],
    say('Carried out'),
  );
  await terminal.enter('/plan the work');
  await choose(terminal, 'Blue');
  await terminal.shows('Which name?');
  await choose(terminal, 'Answer in your own words');
  await terminal.shows('Enter answers');
  await terminal.enter('Rex');
  await terminal.shows('Carry out the plan?');
  expect(model.outputs()[0]).toMatch(/Blue.*Rex/);
  await choose(terminal, 'Carry it out');
  await terminal.shows(/Apply this change\?.*\+ 世界/s);
  await choose(terminal, 'Apply');
  await expectIdle(terminal, 'Carried out');
  expect(world.read('greet.txt')).toContain('世界');
  expect(model.requests.at(-1).body).toMatchObject({ model: 'gpt-5', reasoning: { effort: 'high' } });

  const retry = Promise.withResolvers();
  model.reply(
    refuse(500, { message: 'It broke.' }),
    [wait(retry.promise), call('mcp__all__trigger-elicitation-request', {})],
    refuse(400, { message: 'No more.' }),
  );
  await terminal.enter('Ask me');
  await terminal.shows('It broke.');
  retry.resolve();
  await choose(terminal, 'Allow once');
  await terminal.shows('all asks');
  await choose(terminal, 'Fill in the form');
  await terminal.shows('(1 of');
  await terminal.press('Enter');
  await terminal.shows('This needs an answer.');
  await terminal.enter('Test Name');
  const fieldCount = Number(/\(\d+ of (\d+)\)/.exec(await terminal.screen())[1]);
  for (let field = 2; field <= fieldCount; field++) {
    await terminal.shows(`(${field} of`);
    await terminal.press('Enter');
  }
  await terminal.shows(/✗ .*No more/);
  expect(model.outputs().at(-1)).toContain('Test Name');
});

test('no escape code from elsewhere reaches the terminal, and a resize keeps the scrollback', async () => {
  const codes = '\x1b]0;title\x07\x1b]8;;http://x.test\x07\x1b[8m\x1b[3J\x9b8m\x1b_Gf=100\x1b\\';
  const world = await makeWorld({ files: { codes } });
  const words = Array.from({ length: 60 }, (_, index) => `Paragraph ${index} 漢字漢字.`).join('\n\n');
  const text = `${words}\n\n[link](http://x.test) ![image](http://x.test/a.png) &#27;[8m ${codes} End`;
  world.model.reply(
    [exec('cat codes; true > out'), patch(`*** Add File: a${codes}`, `+${codes}`)],
    say(text, { pieces: text.match(/.{1,7}/gs), gapMs: 1 }),
    refuse(400, { message: `Bad ${codes}` }),
  );
  const terminal = await startTui(world, [`Go ${codes}`], { env: { ...world.env, TERM_PROGRAM: 'ghostty' } });
  await terminal.shows('files changed');
  await terminal.type('a draft');
  await terminal.resize(40, 20);
  await terminal.shows(/\n─{40}\n› a draft\n─{40}\n/);
  await terminal.resize(100, 30);
  await terminal.shows(/\n─{100}\n› a draft\n─{100}\n/);
  const history = await terminal.history();
  expect(history.match(/Paragraph \d+ 漢字漢字\./g)).toEqual(words.split('\n\n'));
  expect(history).toContain('link (http://x.test)');
  expect(history.match(/^─+$/gm)).toHaveLength(2);
  await terminal.press('Enter');
  await terminal.shows('Bad');
  await terminal.enter('/resume');
  await terminal.shows('just now');
  for (const code of ['\x1b]0', '\x1b]8', '\x1b[8m', '\x1b[3J', '\x9b', '\x1b_'])
    expect(terminal.bytes()).not.toContain(code);
});

test('the shell gets its terminal back after Ctrl+Z, a signal and a crash, and a dead server is restarted', async () => {
  const world = await makeWorld();
  world.model.reply([begin('Before'), wait()], say('After'));
  const temporary = join(world.root, 'user');
  const env = { ...world.env, PS1: 'shell> ', TMPDIR: temporary };
  const shell = await startTerminal(['bash', '--norc', '--noediting', '+o', 'history'], { cwd: world.cwd, env });
  const expectRestored = async () => {
    await shell.shows(/shell>\s*$/);
    await shell.enter('clear; stty -a | grep -o ".icanon"');
    await shell.shows(/^ icanon\nshell>/);
    expect(await shell.variable('cursor_flag')).toBe('1');
    expect(
      shell
        .bytes()
        .match(/\[\?2004[hl]/g)
        .at(-1),
    ).toBe('[?2004l');
  };
  await shell.shows('shell>');
  await shell.paste(`'${process.execPath}' '${reins}' Go\n`);
  await shell.shows('● Before');
  await shell.press('C-z');
  await expectRestored();
  await shell.enter('fg');
  await shell.shows('Type to steer');

  const tui = childrenOf(await shell.variable('pane_pid'));
  process.kill(Number(childrenOf(tui)), 'SIGKILL');
  await shell.shows(/The server ended with SIGKILL.*Stopped/s);
  await shell.enter('Go on');
  await expectIdle(shell, '● After');
  await shell.type('a draft');
  await shell.shows('a draft');
  process.kill(Number(tui), 'SIGTERM');
  await shell.shows(/Not sent:\na draft\n+To go on: reins resume/);
  await expectRestored();

  const fault = 'data:text/javascript,process.on("SIGUSR2",()=>{throw new Error("Planted")})';
  await shell.paste(`'${process.execPath}' --import '${fault}' '${reins}'\n`);
  await shell.shows('Ask anything');
  process.kill(Number(childrenOf(await shell.variable('pane_pid'))), 'SIGUSR2');
  await shell.shows('Error: Planted');
  await expectRestored();
  expect(world.processes().join()).not.toContain(reins);
  expect(readdirSync(temporary)).toEqual([]);
});

test('remote: a command and a patch, a cut, an approval answered elsewhere, and quitting mid-turn', async () => {
  const world = await makeWorld({ files });
  const listener = await startListener(world);
  const relay = await startRelay(listener.url);
  const options = { cwd: world.user, env: { ...world.env, TOKEN: listener.token } };
  const via = (url: string) => ['--remote', url, '--remote-auth-token-env', 'TOKEN', '--cd', world.cwd];
  const [duringCut, afterQuit] = [Promise.withResolvers(), Promise.withResolvers()];
  world.model.reply(
    [say('Starting'), wait(duringCut.promise), say('Missed'), exec('echo ran$((1+1)) | tee out')],
    edit(),
    [wait(afterQuit.promise), say('Finished')],
  );
  const first = await startTui(world, [...via(relay.url), '--mode', 'ask', 'Go'], options);
  await first.shows('● Starting');
  relay.isDown = true;
  relay.cut();
  await first.shows('Reconnecting');
  duringCut.resolve();
  const second = await startTui(world, ['resume', '--last', ...via(listener.url)], options);
  await second.shows('Run this command?');
  relay.isDown = false;
  await first.shows(/● Missed.*Run this command\?/s);
  await choose(second, 'Allow once');
  await first.shows(/│ ran2.*Apply this change\?/s);
  await first.hides('Run this command?');
  await choose(first, 'Apply');
  await second.hides('Apply this change?');
  await first.shows('Working');
  await first.press('C-d');
  expect(await first.exitCode()).toBe(0);
  const history = await first.history();
  expect(history).toMatch(/The turn goes on.*reins resume \S+ --remote ws:/s);
  expect(occurrences(history, 'Starting')).toBe(1);
  afterQuit.resolve();
  await expectIdle(second, 'Finished');
  expect(world.read('greet.txt')).toContain('世界');
});

test('it says what to do without a terminal, a provider or a thread', async () => {
  const world = await makeWorld();
  const piped = spawnSync(process.execPath, [reins, 'Do it'], { cwd: world.cwd, env: world.env, encoding: 'utf8' });
  expect(piped).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('reins exec') });
  world.configure('');
  for (const [args, words] of [
    [[], 'reins login'],
    [['resume', '--last'], 'no thread to resume'],
  ] as const) {
    const terminal = await startTerminal([process.execPath, reins, ...args], world);
    expect(await terminal.exitCode()).toBe(1);
    expect(await terminal.history()).toContain(words);
  }
});
