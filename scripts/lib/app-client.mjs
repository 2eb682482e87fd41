// A bare client of any app server. It shares no code with the server, and does little, so that it can time one.
import { once } from 'node:events';
import { WebSocket } from 'ws';

const answerLimitMs = 15 * 60_000;

class AppClient {
  /** The completed items of all threads. */
  items = [];
  /** Is called with each piece of an answer. */
  onDelta = () => {};
  #waiting = new Map();
  #lastId = 0;
  #send;

  constructor(send) {
    this.#send = send;
  }

  receive(json) {
    const message = JSON.parse(json);
    const { id, method, params } = message;
    if (method === 'item/agentMessage/delta') this.onDelta(params.delta);
    else if (method === 'item/completed') this.items.push(params.item);
    else if (method === 'turn/completed') this.#waiting.get(params.threadId)?.resolve(params.turn);
    else if (!method) this.#waiting.get(id)?.resolve(message);
    else if (id !== undefined) this.fail(`The server asked for ${method}.`);
  }

  fail(reason) {
    for (const { reject } of this.#waiting.values()) reject(new Error(reason));
  }

  async request(method, params = {}) {
    const id = ++this.#lastId;
    this.#send(JSON.stringify({ id, method, params }));
    const { result, error } = await this.#until(id);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  async initialize() {
    await this.request('initialize', { clientInfo: { name: 'script', version: '1' } });
    this.#send(JSON.stringify({ method: 'initialized' }));
    return this;
  }

  /** Throws unless the thread's next turn completes. */
  async turnEnd(threadId) {
    const { status, error } = await this.#until(threadId);
    if (status !== 'completed') throw new Error(`The turn ended as ${status}: ${error?.message}`);
  }

  async turn(threadId, text) {
    const input = [{ type: 'text', text, text_elements: [] }];
    await Promise.all([this.turnEnd(threadId), this.request('turn/start', { threadId, input })]);
  }

  #until(key) {
    const waiter = Promise.withResolvers();
    const timer = setTimeout(() => waiter.reject(new Error('The server does not answer.')), answerLimitMs).unref();
    this.#waiting.set(key, waiter);
    return waiter.promise.finally(() => {
      clearTimeout(timer);
      this.#waiting.delete(key);
    });
  }
}

export function overStdio(child) {
  const client = new AppClient((json) => child.stdin.write(`${json}\n`));
  let partial = '';
  child.stdout.setEncoding('utf8').on('data', (chunk) => {
    const lines = chunk.split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop();
    for (const line of lines) client.receive(line);
  });
  child.stdin.on('error', () => client.fail('The server does not read.'));
  child.on('close', (code, signal) => client.fail(`The server ended with ${signal ?? code}.`));
  return client.initialize();
}

export async function overWebsocket(url, token) {
  const headers = { authorization: `Bearer ${token}` };
  const websocket = new WebSocket(url, { headers, perMessageDeflate: false, maxPayload: 0 });
  const client = new AppClient((json) => websocket.send(json));
  websocket.on('message', (data) => client.receive(data.toString()));
  websocket.on('error', ({ message }) => client.fail(message));
  websocket.on('close', () => client.fail('The server closed the connection.'));
  await once(websocket, 'open');
  return client.initialize();
}
