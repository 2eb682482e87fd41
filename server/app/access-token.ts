import { readFileSync } from 'node:fs';
import { UsageError } from '../command-line';
import { learnFields } from '../masking/known-secrets';
import { messageOf } from '../protocol/errors';
import { hideFromAgent } from '../sandbox/secrecy';
import { keptSecret } from '../store/files';
import { bearerOf, digestOf, hasDigest } from '../transport/tokens';

/** The secret that a client of a listener must send. Only its digest is held. */
export class AccessToken {
  private constructor(private readonly digest: Buffer) {}

  static fromDigest(hex: string): AccessToken {
    if (!/^[\da-f]{64}$/i.test(hex)) throw new UsageError('--ws-token-sha256 takes 64 hexadecimal digits.');
    return new AccessToken(Buffer.from(hex, 'hex'));
  }

  static fromFile(path: string): AccessToken {
    let token: string;
    try {
      token = readFileSync(path, 'utf8').trim();
    } catch (error) {
      throw new Error(`Cannot read the token: ${messageOf(error)}`);
    }
    if (!/^[\x21-\x7e]+$/.test(token)) throw new Error(`${path} must hold a token: one word of printable ASCII.`);
    // With the token, a command could approve its own way out of the sandbox.
    hideFromAgent(path);
    learnFields({ token });
    return new AccessToken(digestOf(token));
  }

  /** The token stays the same from one start to the next, so that clients can reconnect. */
  static keptIn(path: string): AccessToken {
    return new AccessToken(digestOf(keptSecret(path)));
  }

  admits(authorization: string | undefined): boolean {
    return hasDigest(bearerOf(authorization), this.digest);
  }
}
