import { createHmac } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import { limits } from '../../protocol/limits';
import { bearerOf, digestOf, hasDigest } from '../../transport/tokens';
import { Refusal } from './refusal';

const cookieSeconds = 400 * 86_400;

/** Allows so many a second, and a burst of five times that. */
function rateOf(perSecond: number): () => boolean {
  let [left, lastMs] = [5 * perSecond, Date.now()];
  return () => {
    left = Math.min(5 * perSecond, left + ((Date.now() - lastMs) / 1000) * perSecond);
    lastMs = Date.now();
    if (left < 1) return false;
    left--;
    return true;
  };
}

/**
 * Every request passes this. The API takes only the token itself, as a bearer. Browsers send a cookie to every port of a
 * host, so ours opens no more than the page and its scripts.
 */
export function guard(token: string, origins: URL[]): MiddlewareHandler {
  const pass = createHmac('sha256', token).update('page').digest('base64url');
  const digests = { token: digestOf(token), pass: digestOf(pass) };
  // Several backends may share a host.
  const cookie = `reins_${digests.pass.toString('hex').slice(0, 8)}`;
  // Apart, so that strangers cannot use up the user's share.
  const [admits, toleratesStranger] = [rateOf(limits.web.requestsPerSecond), rateOf(limits.web.refusalsPerSecond)];

  return async (context, next) => {
    const { req: request } = context;
    const [host, origin] = [request.header('host')?.toLowerCase(), request.header('origin')];
    const own = origins.find((each) => each.host === host);
    if (!own) throw new Refusal(403, 'This host name is not served. Start Reins with --public-url to add one.');
    if (origin !== undefined && !origins.some((each) => each.origin === origin))
      throw new Refusal(403, 'Requests from other sites are refused.');

    const isPage = !request.path.startsWith('/api/');
    const signsIn = isPage && hasDigest(request.query('token'), digests.token);
    const isKnown =
      signsIn ||
      hasDigest(bearerOf(request.header('authorization')), digests.token) ||
      (isPage && hasDigest(getCookie(context, cookie), digests.pass));
    if (!(isKnown ? admits() : toleratesStranger())) throw new Refusal(429, 'There have been too many requests.');
    if (!isKnown) throw new Refusal(401, 'Open the address that "reins web" has printed, with its token.');
    const secure = own.protocol === 'https:';
    if (signsIn) setCookie(context, cookie, pass, { httpOnly: true, sameSite: 'Lax', secure, maxAge: cookieSeconds });
    await next();
  };
}
