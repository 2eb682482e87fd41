import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { Request } from '../../server/client/client';
import type { ProposedFile } from '../../server/protocol/items';
import type { FileChangeApproval } from '../../server/protocol/methods';

export const proposalScheme = 'reins-proposal';

type Side = 'before' | 'after';

/** The file's own path, so that the editor picks its language. The authority names the proposal. */
const proposalUri = (itemId: string, { path }: ProposedFile, index: number, side: Side) =>
  vscode.Uri.file(path).with({ scheme: proposalScheme, authority: itemId, query: `${index}/${side}` });

/** The proposal that a tab shows, if any. The API has no type for the multi-file diff's input. */
function proposalIn(tab: vscode.Tab | undefined): string | undefined {
  type Diff = { original?: vscode.Uri; modified?: vscode.Uri };
  const input = tab?.input as (Diff & { textDiffs?: Diff[] }) | undefined;
  const uri = (input?.textDiffs?.[0] ?? input)?.modified;
  return uri?.scheme === proposalScheme ? uri.authority : undefined;
}

/** Shows waiting file changes in the native diff editor. Both sides are read-only: what is shown is what is applied. */
export class ChangeReview implements vscode.TextDocumentContentProvider, vscode.Disposable {
  readonly #proposals = new Map<string, ProposedFile[]>();
  /** The parts that the user has unticked, by proposal. */
  readonly leftOut: Record<string, string[]> = {};
  /** The files as the remaining parts would leave them. */
  readonly #chosen = new Map<string, ProposedFile[]>();
  readonly #changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.#changed.event;
  readonly #subscription: vscode.Disposable;

  constructor(private readonly request: Request) {
    const { tabGroups } = vscode.window;
    const update = () =>
      vscode.commands.executeCommand('setContext', 'reins.reviewing', this.#proposals.has(this.activeProposal() ?? ''));
    this.#subscription = vscode.Disposable.from(
      this.#changed,
      tabGroups.onDidChangeTabs(update),
      tabGroups.onDidChangeTabGroups(update),
    );
    // Tabs that the editor restored are empty. A change that still waits opens a new one.
    this.keepOnly([]);
  }

  activeProposal(): string | undefined {
    return proposalIn(vscode.window.tabGroups.activeTabGroup.activeTab);
  }

  async load({ threadId, itemId }: FileChangeApproval['params']): Promise<ProposedFile[]> {
    const files =
      this.#proposals.get(itemId) ?? (await this.request('reins/fileChange/read', { threadId, itemId })).files;
    this.#proposals.set(itemId, files);
    return files;
  }

  async leaveOut({ threadId, itemId }: { threadId: string; itemId: string }, rejected: string[]): Promise<void> {
    this.leftOut[itemId] = rejected;
    this.#chosen.set(itemId, (await this.request('reins/fileChange/read', { threadId, itemId, rejected })).files);
    for (const [index, file] of this.#proposals.get(itemId)?.entries() ?? [])
      this.#changed.fire(proposalUri(itemId, file, index, 'after'));
  }

  async open(itemId: string): Promise<void> {
    const files = this.#proposals.get(itemId) ?? [];
    const sides = files.map(
      (file, index) => [proposalUri(itemId, file, index, 'before'), proposalUri(itemId, file, index, 'after')] as const,
    );
    const [file] = files;
    if (!file) return;
    if (files.length > 1) {
      const entries = sides.map(([before, after]) => [after, before, after]);
      await vscode.commands.executeCommand('vscode.changes', 'Proposed Changes', entries);
      return;
    }
    const kind = file.before === null ? 'New File' : file.after === null ? 'Deletion' : 'Change';
    const title = `${basename(file.path)} (Proposed ${kind})`;
    await vscode.commands.executeCommand('vscode.diff', ...(sides[0] ?? []), title, {
      preserveFocus: true,
      preview: false,
    });
  }

  /** Closes the diffs of all other proposals. */
  keepOnly(itemIds: string[]): void {
    for (const itemId of [...this.#proposals.keys(), ...Object.keys(this.leftOut)].filter(
      (each) => !itemIds.includes(each),
    )) {
      this.#proposals.delete(itemId);
      this.#chosen.delete(itemId);
      delete this.leftOut[itemId];
    }
    const stale = vscode.window.tabGroups.all
      .flatMap(({ tabs }) => tabs)
      .filter((tab) => {
        const itemId = proposalIn(tab);
        return itemId !== undefined && !itemIds.includes(itemId);
      });
    if (stale.length > 0) vscode.window.tabGroups.close(stale, true).then(undefined, () => {});
  }

  provideTextDocumentContent({ authority, query }: vscode.Uri): string {
    const [index, side] = query.split('/');
    const [file, chosen] = [this.#proposals.get(authority)?.[Number(index)], this.#chosen.get(authority)];
    if (!file || !chosen || side === 'before') return file?.[side as Side] ?? '';
    return (chosen.find(({ path }) => path === file.path) ?? { after: file.before }).after ?? '';
  }

  dispose(): void {
    this.#subscription.dispose();
  }
}
