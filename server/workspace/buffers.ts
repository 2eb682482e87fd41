import * as z from 'zod/mini';
import { type FileState, hashOf } from '../changes/file-state';
import { lineEdits, withLines } from '../changes/line-diff';
import { TextFile } from '../changes/text-file';
import { linesOf, merge, textOf } from '../ledger/track';
import { type Answer, type ServerRequest, serverRequests } from '../protocol/methods';
import { realLocation } from '../sandbox/paths';
import type { Subscriber } from '../threads/subscriber';
import { untilAborted } from '../until-aborted';
import { AbsentTexts } from './absent-texts';

const patienceMs = 5000;
/** An edit is refused if the user has typed since the text was read. */
const attempts = 5;

/** A file as the user sees it in an editor, with changes that are not saved. */
export interface Unsaved {
  state: NonNullable<FileState>;
  /** The file on the disk has changes that the editor's text lacks. */
  isBehind: boolean;
}

export interface Change {
  before: FileState;
  after: FileState;
}

/** The unsaved texts in the clients' editors. */
export class Buffers {
  /** For each client, its own names of the files by their locations. */
  readonly #unsaved = new Map<Subscriber, Map<string, string>>();
  readonly absent = new AbsentTexts();

  set(client: Subscriber, paths: string[]): void {
    if (paths.length === 0) this.#unsaved.delete(client);
    else this.#unsaved.set(client, new Map(paths.map((path) => [realLocation(path), path])));
    this.absent.reported([...(this.#unsaved.get(client)?.keys() ?? [])]);
  }

  leave(client: Subscriber): void {
    const locations = [...(this.#unsaved.get(client)?.keys() ?? [])];
    this.#unsaved.delete(client);
    this.absent.add(locations.filter((location) => !this.has(location)));
  }

  has(location: string): boolean {
    return this.#find(location) !== undefined || this.absent.has(location);
  }

  /** `disk` gives it its encoding and mode. Nothing if no editor has unsaved text for that file. */
  async read(location: string, disk: FileState): Promise<(Unsaved & { version: number }) | undefined> {
    await this.absent.untilBack(location);
    const editor = this.#find(location);
    if (!editor || disk?.kind !== 'file') return undefined;
    const { buffer } = await ask(editor.client, { method: 'reins/buffer/read', params: { path: editor.path } });
    if (!buffer) return undefined;
    const state = { ...disk, bytes: new TextFile(disk.bytes).encode(buffer.text) };
    return { state, version: buffer.version, isBehind: buffer.diskHash !== hashOf(disk.bytes) };
  }

  /**
   * Makes `change` in the unsaved text, after `onDisk` has been made to the file. False if the two do not fit together:
   * the editor then reports a conflict when the user saves. Never throws.
   */
  async carry(location: string, change: Change, onDisk: Change): Promise<boolean> {
    try {
      for (let attempt = 0; attempt < attempts; attempt++) {
        const [buffer, editor] = [await this.read(location, onDisk.before), this.#find(location)];
        if (!editor || !buffer || !onDisk.before || !onDisk.after) return true;
        const merged = textOf(merge(change.before, change.after, buffer.state) ?? null);
        if (!merged?.file.isValid) return false;
        const edits = withLines(lineEdits(linesOf(buffer.state), merged.lines), merged.lines).map(
          ({ at, removed, added }) => ({
            startLine: at,
            endLine: at + removed,
            text: merged.file.fromUnits(added.join('')),
          }),
        );
        const [oldDiskHash, diskHash] = [hashOf(onDisk.before.bytes), hashOf(onDisk.after.bytes)];
        const params = { path: editor.path, version: buffer.version, edits, oldDiskHash, diskHash };
        if ((await ask(editor.client, { method: 'reins/buffer/edit', params })).applied) return true;
      }
    } catch (error) {
      console.error(error);
    }
    return false;
  }

  #find(location: string) {
    for (const [client, paths] of this.#unsaved) {
      const path = paths.get(location);
      if (path) return { client, path };
    }
    return undefined;
  }
}

async function ask<M extends 'reins/buffer/read' | 'reins/buffer/edit'>(
  client: Subscriber,
  request: ServerRequest<M> & { method: M },
): Promise<Answer<M>> {
  try {
    const reply = await untilAborted(client.request(request as ServerRequest).reply, AbortSignal.timeout(patienceMs));
    return z.parse(serverRequests[request.method].result, reply) as Answer<M>;
  } catch {
    throw new Error(`${request.params.path} has unsaved changes, and the editor did not answer about them.`);
  }
}
