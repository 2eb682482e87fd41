import { relative } from 'node:path';
import type { Connection } from 'vscode-languageserver';
import type { Request } from '../../client/client';
import { sidebarMessages, type Task } from '../../client/language';
import type { Params } from '../../protocol/methods';
import { pathOf, rootOf, savedText } from './files';
import { findingTask } from './findings';
import type { OwnTurns } from './own-turns';
import type { Project } from './project';
import { todoTask } from './todos';

export type Commands = Record<string, (...args: never[]) => Promise<void>>;

const plain = (text: string | undefined) => text?.replace(/^\ufeff|\r/g, '').trimEnd();

/** Without `turns`, the editor's sidebar does the work. */
export function commandsOf(connection: Connection, project: Project, request: Request, turns?: OwnTurns): Commands {
  /** True if the task is known to have been done. */
  async function hand(uri: string, taskFor: (name: string) => Task): Promise<boolean> {
    const path = pathOf(uri);
    const root = path && rootOf(project.roots, path);
    if (!path || !root) throw new Error(`${path ?? uri} is not in a folder that the editor has open.`);
    if (!turns) {
      // The sidebar's thread may work in another of the folders.
      const name = project.roots.length > 1 ? path : relative(root, path);
      await connection.sendNotification(sidebarMessages.compose, taskFor(name));
      return false;
    }
    const open = project.documents.get(uri);
    if (open && plain(open.getText()) !== plain(savedText(path)))
      throw new Error(`Save ${relative(root, path)} first: Reins works on the file on the disk.`);
    return turns.perform(root, project.roots, taskFor(relative(root, path)));
  }

  function findingAt(uri: string, id: string) {
    const placed = project.findingsIn(uri).find((each) => each.id === id);
    if (!placed) throw new Error('That finding is no longer there.');
    return placed;
  }

  return {
    async 'reins.fixFinding'(uri: string, id: string) {
      const placed = findingAt(uri, id);
      // A fix need not touch the lines that the finding marks.
      if (await hand(uri, (name) => findingTask(name, placed))) await request('reins/findings/dismiss', { id });
    },

    async 'reins.dismissFinding'(_uri: string, id: string) {
      await request('reins/findings/dismiss', { id });
    },

    async 'reins.doTodo'(uri: string, line: number, comment: string) {
      const document = project.documents.get(uri);
      if (!document) throw new Error('The file with that comment is not open.');
      await hand(uri, (name) => todoTask(name, document, line, comment));
    },

    ...(turns && {
      async 'reins.review'(target?: Params<'review/start'>['target']) {
        if (project.roots.length === 0) throw new Error('Open a folder to review.');
        for (const root of project.roots) await turns.review(root, target ?? { type: 'uncommittedChanges' });
      },
    }),
  };
}
