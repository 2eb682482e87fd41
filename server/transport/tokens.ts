import { createHash, timingSafeEqual } from 'node:crypto';

export const digestOf = (token: string) => createHash('sha256').update(token).digest();

/** Digests have one length, so the time that this takes tells nothing of the token. */
export const hasDigest = (given: string | undefined, digest: Buffer) =>
  given !== undefined && timingSafeEqual(digestOf(given), digest);

export const bearerOf = (authorization = '') => /^Bearer +(\S+)$/i.exec(authorization)?.[1];
