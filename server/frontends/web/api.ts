import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type * as z from 'zod/mini';
import type { Connection } from '../../client/connection';
import { invalidRequest } from '../../protocol/errors';
import { limits } from '../../protocol/limits';
import { clientRequests, type Notification } from '../../protocol/methods';
import { validate } from '../../protocol/validate';
import {
  type BackendInfo,
  backendMethods,
  Call,
  NewBranch,
  NewTask,
  TaskAnswer,
  TaskTitle,
  taskMethods,
} from '../../protocol/web';
import { Refusal } from './refusal';
import type { Tasks } from './tasks';

async function bodyOf<Schema extends z.ZodMiniType>({ req }: Context, schema: Schema, added = {}) {
  const text = await req.text();
  let body: unknown;
  try {
    body = JSON.parse(text || '{}');
  } catch {
    throw invalidRequest('The body is not valid JSON.');
  }
  return validate(schema, { ...(body as object), ...added }, invalidRequest);
}

async function callOf<Method extends string>(context: Context, served: readonly Method[]) {
  const { method, params } = await bodyOf(context, Call);
  if (!served.includes(method as Method)) throw new Refusal(404, `${method} is not served here.`);
  return { method: method as Method, params: params ?? {} };
}

/** The routes under /api. */
export function api(tasks: Tasks, backend: Connection, info: BackendInfo) {
  const app = new Hono<{ Bindings: HttpBindings }>();
  const taskOf = ({ req }: Context) => tasks.get(req.param('id') ?? '');
  let streams = 0;
  let lastSignIn: Notification<'account/login/completed'> | null = null;
  backend.listen({
    notification(notification) {
      if (notification.method === 'account/login/completed') lastSignIn = notification;
    },
  });

  app.use(
    bodyLimit({
      maxSize: limits.web.bodyBytes,
      onError() {
        throw new Refusal(413, `The request is over the limit of ${limits.web.bodyBytes} bytes.`);
      },
    }),
  );
  app.get('/info', (context) => context.json(info));
  app.get('/sign-in', () => Response.json(lastSignIn));
  app.post('/rpc', async (context) => {
    const { method, params } = await callOf(context, backendMethods);
    return Response.json(await backend.request(method, params as never));
  });

  app.get('/tasks', (context) => context.json({ tasks: tasks.list() }));
  app.post('/tasks', async (context) => Response.json(tasks.create(await bodyOf(context, NewTask)).state.detail));
  app.get('/tasks/:id', (context) => Response.json(taskOf(context).state.detail));
  app.patch('/tasks/:id', async (context) => {
    taskOf(context).state.save(await bodyOf(context, TaskTitle));
    return context.json({});
  });
  app.delete('/tasks/:id', (context) => tasks.delete(context.req.param('id')).then(() => context.json({})));

  app.get('/tasks/:id/events', (context) => {
    const { feed } = taskOf(context).state;
    if (streams >= limits.web.streams) throw new Refusal(503, `${streams} event streams are open, which is the limit.`);
    const { outgoing } = context.env;
    streams++;
    outgoing.on('close', () => streams--);
    outgoing.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-store',
      'x-accel-buffering': 'no',
    });
    outgoing.flushHeaders();
    feed.watch(outgoing, context.req.header('last-event-id'));
    return RESPONSE_ALREADY_SENT;
  });

  app.post('/tasks/:id/messages', async (context) => {
    const body = await bodyOf(context, clientRequests['turn/start'].params, { threadId: '' });
    const { threadId: _, cwd: __, 'reins/roots': ___, clientUserMessageId, ...message } = body;
    const length = message.input.reduce((sum, part) => sum + (part.type === 'text' ? part.text.length : 0), 0);
    if (length > limits.inputChars)
      throw new Refusal(413, `The message has ${length} characters, and the limit is ${limits.inputChars}.`);
    taskOf(context).send(message, clientUserMessageId || undefined, context.req.query('queued') !== undefined);
    return context.json({}, 202);
  });
  app.delete('/tasks/:id/messages/:messageId', (context) => {
    taskOf(context).discard(context.req.param('messageId'));
    return context.json({});
  });
  app.post('/tasks/:id/answers', async (context) => {
    const { key, answer } = await bodyOf(context, TaskAnswer);
    taskOf(context).answer(key, answer);
    return context.json({});
  });
  app.post('/tasks/:id/stop', async (context) => {
    await taskOf(context).stop();
    return context.json({});
  });
  app.post('/tasks/:id/rpc', async (context) => {
    const { method, params } = await callOf(context, taskMethods);
    return Response.json(await taskOf(context).call(method, params));
  });

  app.get('/tasks/:id/patch', async (context) => {
    const { diff, lacks } = await taskOf(context).patch();
    return context.body(lacks + diff, 200, {
      'content-type': 'text/x-diff; charset=utf-8',
      'content-disposition': `attachment; filename="reins-${context.req.param('id').slice(0, 8)}.patch"`,
    });
  });
  app.post('/tasks/:id/branch', async (context) => {
    const { name, message } = await bodyOf(context, NewBranch);
    return context.json(await taskOf(context).pushBranch(name, message));
  });
  return app;
}
