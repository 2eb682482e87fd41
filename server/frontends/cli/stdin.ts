import { UsageError } from '../../command-line';
import { limits } from '../../protocol/limits';

/** No character takes more. */
const bytesPerChar = 3;

/** A byte order mark names the encoding, as in what PowerShell writes. `isExact` is false if bytes had to be replaced. */
export function decodeText(bytes: Buffer): { text: string; isExact: boolean } {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  try {
    return { text: new TextDecoder(encoding, { fatal: true }).decode(bytes), isExact: true };
  } catch {
    return { text: new TextDecoder(encoding).decode(bytes), isExact: false };
  }
}

/** An endless stream is refused as soon as it passes the limit. */
export async function readStdin(): Promise<ReturnType<typeof decodeText>> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > bytesPerChar * limits.inputChars)
      throw new UsageError(`Standard input is over the limit of ${limits.inputChars} characters.`);
  }
  const decoded = decodeText(Buffer.concat(chunks));
  if (decoded.text.includes('\0')) throw new UsageError('Standard input is not text: it holds NUL bytes.');
  return decoded;
}
