import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { setUp } from './server';

/** All that is in a folder, apart from git's own: kinds, modes and bytes. */
export function treeOf(root: string): Record<string, string> {
  const tree = {};
  const walk = (directory: string) => {
    for (const name of readdirSync(join(root, directory)).filter((each) => each !== '.git')) {
      const [key, path] = [join(directory, name), join(root, directory, name)];
      const stats = lstatSync(path);
      if (stats.isDirectory()) walk(key);
      if (stats.isSymbolicLink()) tree[key] = `link ${readlinkSync(path)}`;
      else tree[key] = `${stats.mode.toString(8)} ${stats.isFile() ? readFileSync(path, 'latin1') : ''}`;
    }
  };
  walk('');
  return tree;
}

export const numbered = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join('');

/** `setUp`, with the ledger's methods bound to the thread. */
export async function setUpLedger(options?: Parameters<typeof setUp>[0]) {
  const setting = await setUp(options);
  return { ...setting, ...ledgerOf(setting.server, setting.threadId) };
}

export function ledgerOf(server, threadId: string) {
  const call = (method: string, params?: object) => server.request(`reins/${method}`, { threadId, ...params });
  const name = (path: string) => relative(server.world.cwd, path);
  const list = (params?: object) => call('changes/list', params);
  return {
    list,
    /** One line for each changed file. */
    listed: async (params?: object): Promise<string[]> =>
      (await list(params)).files.map(({ kind, path, movedFrom, added, removed, detail, conflict }) =>
        [kind, movedFrom && `${name(movedFrom)} →`, name(path), `+${added} -${removed}`, detail, conflict && 'conflict']
          .filter(Boolean)
          .join(' '),
      ),
    untracked: async (params?: object): Promise<string[]> =>
      (await list(params)).untracked.map(({ path, reason }) => `${name(path)}: ${reason}`),
    hunks: async (path: string) => (await call('changes/read', { path })).hunks,
    keep: (params?: object) => call('changes/keep', params),
    undo: async (params?: object) => (await call('changes/undo', params)).outcome,
    redo: () => call('changes/redo'),
    /** To just before the user's message with this index. */
    async rewind(index: number, restore: string, options?: object) {
      const messages = (await server.turns(threadId)).flatMap(({ items }) =>
        items.filter(({ type }) => type === 'userMessage'),
      );
      return (await call('thread/rewind', { itemId: messages[index].id, restore, ...options })).outcome;
    },
    diff: (): string => server.all('turn/diff/updated').at(-1)?.diff,
  };
}

/** An editor at the wire, with unsaved text for one file. */
export async function openBuffer(server, name: string, text: string) {
  const path = server.world.path(name);
  const buffer = {
    text,
    version: 1,
    diskHash: createHash('sha256').update(readFileSync(path)).digest('hex'),
    beforeEdit() {},
  };
  server.answer = ({ method, params }) => {
    if (method === 'reins/buffer/read')
      return { buffer: { text: buffer.text, version: buffer.version, diskHash: buffer.diskHash } };
    buffer.beforeEdit();
    if (params.version !== buffer.version) return { applied: false };
    const lines = buffer.text.split(/(?<=\n)/);
    for (const { startLine, endLine, text } of params.edits.toReversed())
      lines.splice(startLine, endLine - startLine, text);
    Object.assign(buffer, { text: lines.join(''), version: buffer.version + 1, diskHash: params.diskHash });
    return { applied: true };
  };
  await server.request('reins/editor/unsaved', { paths: [path] });
  return buffer;
}
