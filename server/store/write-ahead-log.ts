// SQLite takes damage in its log for the log's end, and drops all later commits without a word. So we look first.
// The layouts are those of https://www.sqlite.org/fileformat2.html and https://www.sqlite.org/walformat.html.
import { existsSync, readFileSync } from 'node:fs';

const [headerBytes, frameHeaderBytes, indexHeaderBytes] = [32, 24, 48];
const littleEndianMagic = 0x377f0682;

const read = (path: string) => (existsSync(path) ? readFileSync(path) : Buffer.alloc(0));

/** Call it only while this process has no connection to the database: closing one of its files lifts their locks. */
export function isLogDamaged(database: string): boolean {
  const readIndex = () => read(`${database}-shm`).subarray(0, 2 * indexHeaderBytes);
  const index = readIndex();
  // The index has its header twice, and they differ while it is being written.
  const isWhole = index.length > 0 && index.subarray(0, indexHeaderBytes).equals(index.subarray(indexHeaderBytes));
  const isSound = holdsAll(read(`${database}-wal`), isWhole ? index : undefined);
  // Another process may have begun the log anew meanwhile.
  return !isSound && index.equals(readIndex());
}

/** Whether the log has every frame that its index knows to be committed. */
function holdsAll(log: Buffer, index: Buffer | undefined): boolean {
  const committed = index?.readUInt32LE(16);
  if (committed === 0 || log.length < headerBytes) return !committed || log.length === 0;
  const view = new DataView(log.buffer, log.byteOffset, log.length);
  const isLittleEndian = view.getUint32(0) === littleEndianMagic;
  let first = 0;
  let second = 0;
  const add = (start: number, end: number) => {
    for (let at = start; at < end; at += 8) {
      first = (first + view.getInt32(at, isLittleEndian) + second) | 0;
      second = (second + view.getInt32(at + 4, isLittleEndian) + first) | 0;
    }
  };
  const matches = (at: number) => first === view.getInt32(at) && second === view.getInt32(at + 4);

  add(0, 24);
  if (!matches(24) || view.getUint32(0) >>> 1 !== littleEndianMagic >>> 1) return false;
  // Other salts mean that the index is of an earlier log.
  if (!committed || !index?.subarray(32, 40).equals(log.subarray(16, 24))) return true;
  const frameBytes = frameHeaderBytes + view.getUint32(8);
  const end = headerBytes + committed * frameBytes;
  if (log.length < end) return false;
  for (let at = headerBytes; at < end; at += frameBytes) {
    add(at, at + 8);
    add(at + frameHeaderBytes, at + frameBytes);
    if (!matches(at + 16) || log.compare(log, 16, 24, at + 8, at + 16) !== 0) return false;
  }
  return true;
}
