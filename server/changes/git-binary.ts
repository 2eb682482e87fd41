import { createHash } from 'node:crypto';
import { deflateSync } from 'node:zlib';

const digits = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~';
const lengths = digits.slice(10, 62);

const blobId = (bytes: Buffer | undefined) =>
  bytes ? createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex') : '0'.repeat(40);

/** The part of a git diff that carries a file's new bytes whole. Git applies it only to the very file that was before. */
export function binaryPatch(before: Buffer | undefined, after: Buffer | undefined): string {
  const packed = deflateSync(after ?? '');
  const lines = [`index ${blobId(before)}..${blobId(after)}`, 'GIT binary patch', `literal ${after?.length ?? 0}`];
  for (let start = 0; start < packed.length; start += lengths.length)
    lines.push(base85Line(packed.subarray(start, start + lengths.length)));
  return `${lines.join('\n')}\n`;
}

function base85Line(bytes: Buffer): string {
  const padded = Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
  const line = [lengths.charCodeAt(bytes.length - 1)];
  for (let start = 0; start < padded.length; start += 4)
    for (const weight of [85 ** 4, 85 ** 3, 85 ** 2, 85, 1])
      line.push(digits.charCodeAt(Math.floor(padded.readUInt32BE(start) / weight) % 85));
  return String.fromCharCode(...line);
}
