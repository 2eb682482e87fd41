// A client of the routes of `reins web`, for the tests and the benchmark.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { get } from 'node:http';
import { join } from 'node:path';
import { root } from './commands.mjs';

/** Starts the built backend, and waits for the address that it prints. */
export async function startBackend(args, { through = [], ...options }) {
  const [program, ...rest] = [...through, process.execPath, join(root, 'dist', 'reins.js'), 'web', '--port', '0'];
  const child = spawn(program, [...rest, ...args], options);
  const exited = once(child, 'close');
  const said = { out: '', error: '' };
  child.stderr.on('data', (chunk) => {
    said.error += chunk;
  });
  await new Promise((resolve, reject) => {
    child.stdout.on('data', (chunk) => {
      said.out += chunk;
      if (said.out.includes('\n')) resolve();
    });
    exited.then(() => reject(new Error(said.error)));
  });
  const url = said.out.trim();
  const { origin, searchParams } = new URL(url);
  const token = searchParams.get('token');
  const headers = { authorization: `Bearer ${token}` };

  /** A refusal is thrown, with its `status`. */
  async function call(method, path, body) {
    const response = await fetch(`${origin}/api${path}`, { method, headers, body: body && JSON.stringify(body) });
    const result = await (response.headers.get('content-type').includes('json') ? response.json() : response.text());
    if (!response.ok) throw Object.assign(new Error(result.error), { status: response.status });
    return result;
  }

  /** Calls `receive` with each event of a task and its id. Returns the response, which can be destroyed. */
  async function watch(taskId, receive, lastEventId) {
    const options = { agent: false, headers: { ...headers, ...(lastEventId && { 'last-event-id': lastEventId }) } };
    const [response] = await once(get(`${origin}/api/tasks/${taskId}/events`, options), 'response');
    if (response.statusCode !== 200) throw new Error(`The stream was refused with ${response.statusCode}.`);
    let partial = '';
    return response
      .setEncoding('utf8')
      .on('error', () => {})
      .on('data', (chunk) => {
        const frames = (partial + chunk).split('\n\n');
        partial = frames.pop();
        for (const frame of frames) {
          const [, id, data] = /^id: (\S+)\ndata: (.*)$/s.exec(frame) ?? [];
          if (id && !response.destroyed) receive(JSON.parse(data), id);
        }
      });
  }

  return {
    url,
    origin,
    token,
    child,
    said,
    call,
    watch,
    send: (taskId, text, more) =>
      call('POST', `/tasks/${taskId}/messages`, { input: [{ type: 'text', text }], ...more }),
    rpc: (taskId, method, params) => call('POST', `/tasks/${taskId}/rpc`, { method, params }),
    async stop(signal = 'SIGTERM') {
      child.kill(signal);
      await exited;
    },
  };
}
