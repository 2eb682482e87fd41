import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';

/** Masking holds back the end of a stream while that could begin a secret, so a token does not begin with a letter. */
export const newToken = () => `_${randomBytes(32).toString('base64url')}`;

export const digestOf = (token: string) => createHash('sha256').update(token).digest();

/** Digests have one length, so the time that this takes tells nothing of the token. */
export const hasDigest = (given: string | undefined, digest: Buffer) =>
  given !== undefined && timingSafeEqual(digestOf(given), digest);

export const bearerOf = (authorization = '') => /^Bearer +(\S+)$/i.exec(authorization)?.[1];
