import { buffer } from 'node:stream/consumers';
import { openPromise } from 'yauzl';

/** The files in a VSIX, by name. */
export async function readVsix(path: string) {
  const files = new Map<string, { mode: number; bytes: Buffer }>();
  const zip = await openPromise(path);
  for await (const entry of zip.eachEntry()) {
    const bytes = await buffer(await zip.openReadStreamPromise(entry));
    files.set(entry.fileName, { mode: (entry.externalFileAttributes >>> 16) & 0o777, bytes });
  }
  return files;
}

/** The platform that a program or library is for, from its header. */
export function platformOf(binary: Buffer): string {
  if (binary.toString('latin1', 0, 4) === '\x7fELF')
    return `linux-${{ 62: 'x64', 183: 'arm64' }[binary.readUInt16LE(18)]}`;
  if (binary.readUInt32LE(0) === 0xfeedfacf)
    return `darwin-${{ 16777223: 'x64', 16777228: 'arm64' }[binary.readUInt32LE(4)]}`;
  const header = binary.readUInt32LE(0x3c);
  if (binary.toString('latin1', header, header + 4) === 'PE\0\0')
    return `win32-${{ 34404: 'x64', 43620: 'arm64' }[binary.readUInt16LE(header + 4)]}`;
  return 'unknown';
}
