import { applyPatch } from 'diff';
import type { FileChange, Item, ProposedFile } from '../protocol/items';
import type { Request } from './client';

export function asOurItem(item: Item): Item {
  if (item.type === 'fileChange') return { ...item, changes: item.changes.map(withoutMoveNote) };
  // Without a summary, ours has failed.
  if (item.type === 'contextCompaction' && item.completedAtMs)
    return { ...item, 'reins/summary': 'This server does not show its summary.' };
  return item;
}

function withoutMoveNote(change: FileChange): FileChange {
  const note = change.kind.type === 'update' && `\n\nMoved to: ${change.kind.move_path}`;
  return note && change.diff.endsWith(note) ? { ...change, diff: change.diff.slice(0, -note.length) } : change;
}

/** The whole texts, for the diff editor. */
export async function proposedFiles(send: Request, changes: FileChange[]): Promise<ProposedFile[]> {
  const filesOf = async ({ path, kind, diff }: FileChange): Promise<ProposedFile[]> => {
    if (kind.type === 'delete') return [{ path, before: diff, after: null }];
    // Codex adds a file, or moves one, over whatever is there.
    const written = async (to: string, after: string) => ({
      path: to,
      before: await readText(send, to).catch(() => null),
      after,
    });
    if (kind.type === 'add') return [await written(path, diff)];
    const before = await readText(send, path);
    const after = applyPatch(before, diff);
    if (after === false) throw new Error(`${path} has changed since this change was proposed.`);
    return kind.move_path
      ? [{ path, before, after: null }, await written(kind.move_path, after)]
      : [{ path, before, after }];
  };
  return (await Promise.all(changes.map(filesOf))).flat();
}

/** By a method that only Codex has. */
async function readText(send: Request, path: string): Promise<string> {
  const { dataBase64 }: { dataBase64: string } = await send('fs/readFile' as never, { path } as never);
  const bytes = Uint8Array.from(atob(dataBase64), (character) => character.charCodeAt(0));
  return new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes);
}
