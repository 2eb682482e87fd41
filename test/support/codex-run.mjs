// Runs Codex's app server on this process's input and output, beside a scripted model.
// It is a program of its own so that both can run in a network namespace. The test's wrapper script starts it there.
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { begin, call, exec, patch, refuse, say, serveModel, think, wait } from '../../scripts/lib/scripted-model.mjs';

/** It makes an item of a type that Reins lacks. */
const waitForAgent = async (stream) => ({
  ...(await call('wait_agent', { targets: [crypto.randomUUID()] })(stream)),
  namespace: 'multi_agent_v1',
});

/** The replies to each message. */
const scripts = {
  'Fix the greeting': [
    [think('**Checking**'), say('I will run it.'), exec('echo ran | tee log')],
    patch('*** Update File: greet.js', '*** Move to: hello.js', "-console.log('helo');", "+console.log('hello');"),
    say('Fixed the typo.'),
  ],
  'Work freely': [exec('echo free > free'), waitForAgent, say('Nobody was asked.')],
  'Go on for ever': [[begin('Half'), wait()]],
  'Still there?': [say('Still here.')],
};

let replies = [];
const model = await serveModel(({ body }) => {
  if (!body) return refuse(404, { message: 'There is no list.' });
  appendFileSync(join(process.env.CODEX_HOME, 'requests.jsonl'), `${JSON.stringify(body)}\n`);
  const last = JSON.stringify(body.input.at(-1));
  replies = Object.entries(scripts).find(([message]) => last.includes(message))?.[1] ?? replies;
  // Codex compacts the context when the model changes.
  return replies.shift() ?? say('A summary.');
});

const [program, ...args] = process.argv.slice(2);
const provider = `model_providers.test={name="test",base_url="${model.url}"}`;
spawn(program, ['-c', provider, ...args], { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1));
