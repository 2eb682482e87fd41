// A stand-in for a model, behind the Responses API on loopback. The tests, the demo and the benchmark write its replies.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

let serial = 0;

export const frame = (type, fields) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;

/** Parts of a reply. Each writes its events to the stream, and returns its output item if it has one. */
export const say =
  (text, { pieces = [text], gapMs = 0, phase } = {}) =>
  async (stream) => {
    const item = { type: 'message', id: `msg_${++serial}`, role: 'assistant', content: [], ...(phase && { phase }) };
    stream.emit('response.output_item.added', { item });
    for (const delta of pieces) {
      stream.emit('response.output_text.delta', { item_id: item.id, content_index: 0, delta });
      if (gapMs) await sleep(gapMs);
    }
    return { ...item, status: 'completed', content: [{ type: 'output_text', text, annotations: [] }] };
  };

export const think =
  (...summaries) =>
  async (stream) => {
    const item = { type: 'reasoning', id: `rs_${++serial}`, summary: [] };
    stream.emit('response.output_item.added', { item });
    for (const [summary_index, delta] of summaries.entries()) {
      stream.emit('response.reasoning_summary_text.delta', { item_id: item.id, summary_index, delta });
    }
    return {
      ...item,
      summary: summaries.map((text) => ({ type: 'summary_text', text })),
      encrypted_content: `sealed-${item.id}`,
    };
  };

export const call = (name, args) => async (stream) => {
  const ids = { id: `call_item_${++serial}`, call_id: `call_${serial}`, name };
  const item =
    stream.request.tools.flatMap((tool) => tool.tools ?? tool).find((tool) => tool.name === name)?.type === 'custom'
      ? { type: 'custom_tool_call', ...ids, input: args.input }
      : { type: 'function_call', ...ids, arguments: typeof args === 'string' ? args : JSON.stringify(args) };
  stream.emit('response.output_item.added', { item });
  return item;
};

export const exec = (cmd, options) => call('exec_command', { cmd, ...options });

export const escalate = (cmd, justification = 'It needs more than the sandbox allows.') =>
  exec(cmd, { sandbox_permissions: 'require_escalated', justification });

export const patch = (...lines) =>
  call('apply_patch', { input: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n') });

/** Text whose message never ends. */
export const begin = (text) => async (stream) => void (await say(text)(stream));

/** Holds the stream until `promise` settles: by default, for ever. */
export const wait =
  (promise = new Promise(() => {})) =>
  async () =>
    void (await promise);

/** Cuts the connection, once what came before has been sent. */
export const cut = () => async (stream) => {
  await new Promise((resolve) => stream.response.write('\n', resolve));
  stream.response.destroy();
};

/** Whole replies, in place of a stream of parts. */
export const answer = (status, body, headers = {}) => ({
  status,
  headers: { 'content-type': 'application/json', ...headers },
  body: JSON.stringify(body),
});

export const refuse = (status, error, headers) => answer(status, { error }, headers);

/** A Chat Completions stream, with one chunk for each delta. */
export function chatStream(deltas, finish_reason = 'stop') {
  const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ delta }] })),
    { choices: [{ delta: {}, finish_reason }] },
    { choices: [], usage },
  ];
  const body = [...chunks.map((chunk) => JSON.stringify(chunk)), '[DONE]'].map((data) => `data: ${data}\n\n`).join('');
  return { status: 200, headers: { 'content-type': 'text/event-stream' }, body };
}

/** Sets the size that the reply reports for its request. */
export const used = (tokens) => async (stream) =>
  void Object.assign(stream.usage, { input_tokens: tokens, total_tokens: tokens + 10 });

/** `replyTo` is given each request, and returns a part, a list of parts, or a whole reply. */
export async function serveModel(replyTo) {
  const server = createServer({ noDelay: true }, async (incoming, response) => {
    const body = await json(incoming).catch(() => undefined);
    if (!body && incoming.method !== 'GET') return void response.writeHead(400).end();
    const reply = replyTo({ url: incoming.url, headers: incoming.headers, body });
    if (reply.status) return void response.writeHead(reply.status, reply.headers).end(reply.body);

    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const emit = (type, fields) => response.write(frame(type, fields));
    const output = [];
    const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
    const id = `resp_${++serial}`;
    emit('response.created', { response: { id, status: 'in_progress', output } });
    for (const part of [reply].flat()) {
      const item = await part({ request: body, response, emit, usage });
      if (item) emit('response.output_item.done', { output_index: output.push(item) - 1, item });
    }
    emit('response.completed', { response: { id, status: 'completed', output, usage } });
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}/v1`, close: () => server.close().closeAllConnections() };
}
