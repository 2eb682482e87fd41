// Has the built server write test/samples/format-N.*, which every later version must open. Run it after adding a migration.
// The argument, if any, is the reins.js of another build.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { DatabaseSync } from 'node:sqlite';
import { gzipSync } from 'node:zlib';
import { fail, root } from './lib/commands.mjs';
import { begin, call, exec, patch, say, think, wait } from './lib/scripted-model.mjs';
import { makeProject } from './lib/session.mjs';

const project = await makeProject();
const picture = Buffer.concat([Buffer.from('89504e470d0a1a0a0000000d', 'hex'), Buffer.alloc(5000)]);
const files = () =>
  Object.fromEntries(readdirSync(project.cwd).map((name) => [name, readFileSync(join(project.cwd, name), 'latin1')]));
for (const [name, content] of Object.entries({
  'a.txt': '\ufeffone\r\ntwo\r\n',
  'b.txt': 'b\n',
  'gone.txt': 'gone\n',
  'picture.png': picture,
}))
  project.write(name, content);
const before = files();
copyFileSync(join(root, 'test/support/note-server.mjs'), join(project.top, 'notes.mjs'));

// The server sees its folders under /srv, so that the store names no path of this machine.
const notes = `mcp_servers.notes={command="/bin/sh",args=["-c","exec node /srv/notes.mjs /dev/null"]}`;
const reins = process.argv[2] ?? join(root, 'dist/reins.js');
const child = spawn(
  'bwrap',
  [
    '--dev-bind',
    '/',
    '/',
    '--bind',
    project.top,
    '/srv',
    '--chdir',
    '/srv',
    '--die-with-parent',
    process.execPath,
    reins,
    'app-server',
    '-c',
    notes,
  ],
  { env: { ...project.env, HOME: '/srv/user', REINS_HOME: '/srv/home' }, stdio: ['pipe', 'pipe', 'inherit'] },
);
const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
const waiting = new Map();
const until = (key) => new Promise((resolve) => waiting.set(key, resolve));
createInterface(child.stdout).on('line', (line) => {
  const message = JSON.parse(line);
  if (message.method === 'item/tool/call')
    send({ id: message.id, result: { success: true, contentItems: [{ type: 'inputText', text: 'Found.' }] } });
  waiting.get(message.method ?? message.id)?.(message);
});
async function request(method, params) {
  send({ id: method, method, params });
  const { result, error } = await until(method);
  return error ? fail(`${method}: ${error.message}`) : result;
}
async function turn(method, params, ...replies) {
  for (const reply of replies) project.reply(reply);
  return (await Promise.all([until('turn/completed'), request(method, params)]))[0].params.turn;
}
const message = (threadId, text, ...more) => ({ threadId, input: [{ type: 'text', text }, ...more] });
const ask = (threadId, text, ...replies) => turn('turn/start', message(threadId, text), ...replies);
const read = async (threadId) => (await request('thread/read', { threadId, includeTurns: true })).thread;
const lookup = { name: 'lookup', description: 'Looks up.', inputSchema: { type: 'object' } };
const settings = {
  cwd: '/srv/project',
  sandbox: 'danger-full-access',
  approvalPolicy: 'never',
  dynamicTools: [lookup],
};
const start = async () => (await request('thread/start', settings)).thread.id;

await request('initialize', { clientInfo: { name: 'sample' } });
const main = await start();
await ask(
  main,
  'Change the files',
  [
    think('A patch, then a command.'),
    patch('*** Update File: a.txt', '-two', '+2', '*** Add File: new.txt', '+new', '*** Delete File: gone.txt'),
  ],
  exec('echo more >> b.txt; echo done'),
  say('Changed. Xin chào 👋'),
);
const finding = {
  file: 'a.txt',
  startLine: 2,
  endLine: 2,
  severity: 'low',
  title: 'A digit',
  body: 'Line 1 has a word.',
};
const report = JSON.stringify({ summary: 'One fault.', findings: [finding] });
await turn('review/start', { threadId: main, target: { type: 'custom', instructions: 'Look at a.txt' } }, say(report));
await turn('thread/compact/start', { threadId: main }, say('The files were changed.'));
const search = async () => ({ type: 'web_search_call', id: 'ws_1', action: { type: 'search', query: 'pictures' } });
await turn(
  'turn/start',
  message(main, 'Look at this', { type: 'image', url: `data:image/png;base64,${picture.toString('base64')}` }),
  [search, call('view_image', { path: 'picture.png' }), call('lookup', {}), call('mcp__notes__note', { line: 'Seen' })],
  say('A blank picture.'),
);
await request('thread/name/set', { threadId: main, name: 'Every kind of item' });

const fork = (await request('thread/fork', { threadId: main })).thread.id;
const streaming = until('item/agentMessage/delta');
const stopped = ask(fork, 'Go another way', [begin('Half an ans'), wait()]);
await request('turn/interrupt', { threadId: fork, turnId: (await streaming).params.turnId });
await stopped;

const archived = await start();
await ask(archived, 'An old question', say('An old answer.'));
await request('thread/archive', { threadId: archived });

const rewound = await start();
await ask(rewound, 'Kept', say('Yes.'));
await ask(rewound, 'Taken back', patch('*** Add File: rewound.txt', '+back again'), say('Added.'));
await request('reins/thread/rewind', {
  threadId: rewound,
  itemId: (await read(rewound)).turns[1].items[0].id,
  restore: 'both',
});

const threads = {};
for (const [name, id] of Object.entries({ main, fork, archived, rewound })) threads[name] = await read(id);
await Promise.all([once(child, 'close'), child.stdin.end()]);

// Closing moves the log into the file.
const path = join(project.home, 'threads.sqlite');
const db = new DatabaseSync(path);
const format = db.prepare('PRAGMA user_version').get().user_version;
db.close();
const outputs = { sqlite: readFileSync(path), json: JSON.stringify({ threads, before, after: files() }) };
project.remove();
for (const [extension, content] of Object.entries(outputs)) {
  // A sample that exists is never written again.
  writeFileSync(join(root, 'test/samples', `format-${format}.${extension}.gz`), gzipSync(content, { level: 9 }), {
    flag: 'wx',
  });
}
console.log(`Wrote the sample of format ${format}.`);
