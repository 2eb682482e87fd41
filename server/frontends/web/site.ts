import type { HttpBindings } from '@hono/node-server';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono, type MiddlewareHandler } from 'hono';
import { installedFile } from '../../installation';
import { errorCodes, messageOf, RpcError } from '../../protocol/errors';
import { Refusal } from './refusal';

const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Reins</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/assets/web.css">
<script type="module" src="/assets/web.js"></script>
<div id="app"></div>
</html>`;

/** The page loads nothing from elsewhere, and no other page may frame it. */
const headers = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};

const statusOf = (error: Error) =>
  error instanceof Refusal
    ? error.status
    : error instanceof RpcError && error.code !== errorCodes.internalError
      ? 400
      : 500;

/** All that the backend serves. */
export function site(guard: MiddlewareHandler, api: Hono<{ Bindings: HttpBindings }>) {
  const app = new Hono<{ Bindings: HttpBindings }>();
  app.use((context, next) => {
    context.env.outgoing.setHeaders(new Map(Object.entries(headers)));
    return next();
  });
  app.use(guard);
  app.route('/api', api);
  app.get(
    '/assets/*',
    serveStatic({ root: installedFile('webview'), rewriteRequestPath: (path) => path.slice('/assets'.length) }),
  );
  app.on('GET', ['/', '/threads/:id', '/threads/:id/diff'], (context) => context.html(page));
  app.notFound(() => {
    throw new Refusal(404, 'There is nothing at this address.');
  });
  app.onError((error, context) => {
    const status = statusOf(error);
    if (status === 429 || status === 503) context.header('retry-after', '1');
    return context.req.path.startsWith('/api/')
      ? context.json({ error: messageOf(error) }, status)
      : context.text(messageOf(error), status);
  });
  return app;
}
