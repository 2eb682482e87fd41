import * as vscode from 'vscode';
import { messageOf } from '../../server/protocol/errors';
import type { ApprovalRequest, CommandApproval, FileChangeApproval } from '../../server/protocol/methods';
import type { Decision } from '../../server/protocol/permissions';
import type { AppServer } from '../app-server';
import { asNotificationText, showError } from '../messages';
import type { Sidebar } from '../sidebar';
import { ChangeReview, proposalScheme } from './change-review';
import { askAboutCommand, askAboutRule } from './command-dialog';
import type { TypingWatch } from './typing-watch';

/** Nobody reads a dialog that they did not expect, and answers it, faster than this. */
const readingMs = 1500;

/** Brings each waiting approval to the user, in such a way that no keystroke meant for something else can grant it. */
export class Approvals implements vscode.Disposable {
  readonly changes: ChangeReview;
  readonly #subscription: vscode.Disposable;
  #waiting: ApprovalRequest[] = [];
  #dialog: ReturnType<typeof askAboutCommand> | undefined;
  /** The items whose notification is still up. */
  readonly #notified = new Set<string>();

  constructor(
    private readonly server: AppServer,
    private readonly sidebar: Sidebar,
    private readonly typing: TypingWatch,
  ) {
    this.changes = new ChangeReview(server.request);
    this.#subscription = vscode.Disposable.from(
      this.changes,
      server.onEvent((event) => event.type === 'approvals' && this.#update(event.waiting)),
      sidebar.onAction((action) => {
        if (action.type === 'typing') typing.noteKey();
        if (action.type === 'decide') this.#decide(action.itemId, action.decision);
        if (action.type === 'alwaysAllow') void this.#allowAlways(action.itemId);
        if (action.type === 'leaveOut') this.#leaveOut(action.itemId, action.parts);
        if (action.type === 'leaveOut') sidebar.post({ type: 'leftOut', parts: this.changes.leftOut });
        if (action.type === 'review') void this.review(action.itemId);
      }),
    );
  }

  /** Shows an approval that the user has asked to see: the given one, or the oldest. */
  async review(itemId?: string): Promise<void> {
    const request = itemId ? this.#find(itemId) : this.#waiting[0];
    if (!request) return;
    const { threadId } = request.params;
    if (!this.sidebar.isShowing(threadId)) await this.sidebar.show({ type: 'openThread', threadId });
    await this.#present(request, { expected: true });
  }

  /** For the buttons in the diff editor's title bar, which pass the editor's resource. */
  decideOpenChange(decision: Decision, resource: vscode.Uri | undefined): void {
    const itemId = resource?.scheme === proposalScheme ? resource.authority : this.changes.activeProposal();
    if (itemId) this.#decide(itemId, decision);
  }

  dispose(): void {
    this.#subscription.dispose();
  }

  #update(waiting: ApprovalRequest[]): void {
    const arrived = waiting.filter(({ params }) => !this.#find(params.itemId));
    this.#waiting = waiting;
    void vscode.commands.executeCommand('setContext', 'reins.waiting', waiting.length > 0);
    this.changes.keepOnly(waiting.map(({ params }) => params.itemId));
    // A request that comes back after a cut has all its parts again, and its card must say so.
    this.sidebar.post({ type: 'leftOut', parts: this.changes.leftOut });
    const answeredElsewhere = [...this.#notified].filter(
      (itemId) => !this.#find(itemId) && this.#notified.delete(itemId),
    );
    // The API cannot close one notification. This moves them all to the notification centre.
    if (answeredElsewhere.length > 0 && this.#notified.size === 0)
      void vscode.commands.executeCommand('notifications.hideToasts');
    for (const request of arrived) void this.#announce(request);
  }

  async #announce(request: ApprovalRequest): Promise<void> {
    const { threadId, itemId } = request.params;
    // One dialog at a time: the editor would queue a second, and its clock would run before it is seen.
    do {
      await this.#dialog;
      if (this.sidebar.isShowing(threadId)) await this.typing.untilQuiet();
    } while (this.#dialog);
    if (!this.#find(itemId)) return;
    await (this.sidebar.isShowing(threadId) ? this.#present(request, { expected: false }) : this.#notify(request));
  }

  async #present(request: ApprovalRequest, { expected }: { expected: boolean }): Promise<void> {
    try {
      await (request.method === 'item/fileChange/requestApproval'
        ? this.#showChange(request, expected)
        : this.#showDialog(request, expected));
    } catch (error) {
      if (this.#find(request.params.itemId)) showError(messageOf(error));
    }
  }

  async #showDialog(request: CommandApproval, expected: boolean): Promise<void> {
    // Keys in a terminal are invisible to us, typing can resume at any moment, and Tab or the arrows reach every button.
    const mayBeTyping = !expected && !this.sidebar.keyboardIsIdle;
    const opened = performance.now();
    this.#dialog = askAboutCommand(request.params, this.sidebar.platform).finally(() => {
      this.#dialog = undefined;
    });
    const decision = await this.#dialog;
    if (!decision) return;
    if (mayBeTyping && performance.now() - opened < readingMs) await this.#notify(request);
    else if (decision === 'always') await this.#allowAlways(request.params.itemId);
    else this.#decide(request.params.itemId, decision);
  }

  async #allowAlways(itemId: string): Promise<void> {
    const words = (this.#find(itemId) as CommandApproval | undefined)?.params.proposedExecpolicyAmendment;
    const decision = words && (await askAboutRule(words));
    if (decision) this.#decide(itemId, decision);
  }

  async #showChange({ params }: FileChangeApproval, expected: boolean): Promise<void> {
    const files = await this.changes.load(params);
    // The editor for several files always takes the keyboard, so it waits for a click from someone who may be typing.
    if (files.length === 1 || expected || this.sidebar.keyboardIsIdle) await this.changes.open(params.itemId);
    if (this.#notified.has(params.itemId) || !this.#find(params.itemId)) return;
    const subject =
      files.length === 1 && files[0] ? vscode.workspace.asRelativePath(files[0].path) : `${files.length} files`;
    // In a diff, a deleted file looks like an emptied one.
    const deleted = files.filter(({ after }) => after === null).length;
    const deletions = deleted > 0 ? ` It deletes ${deleted === 1 ? 'a file' : `${deleted} files`}.` : '';
    const text = asNotificationText(`Reins proposes a change to ${subject}.${deletions} ${params.reason ?? ''}`);
    await this.#offer(params.itemId, text, ['Show Diff', 'Apply', 'Reject']);
  }

  /** For a thread that is out of view. */
  async #notify({ method, params }: ApprovalRequest): Promise<void> {
    const read = await this.server.request('thread/read', { threadId: params.threadId }).catch(() => undefined);
    if (!read || !this.#find(params.itemId)) return;
    const wish =
      method === 'item/fileChange/requestApproval' ? 'change files' : `run: ${asNotificationText(params.command, 120)}`;
    await this.#offer(params.itemId, `“${asNotificationText(read.thread.preview, 40)}” wants to ${wish}`, [
      'Review',
      'Deny',
    ]);
  }

  /** A keyboard shortcut presses a notification's first button, so that one only ever shows the request. */
  async #offer(itemId: string, text: string, buttons: string[]): Promise<void> {
    this.#notified.add(itemId);
    const choice = await vscode.window.showInformationMessage(text, ...buttons);
    this.#notified.delete(itemId);
    if (choice === buttons[0]) await this.review(itemId);
    else if (choice) this.#decide(itemId, choice === 'Apply' ? 'accept' : 'decline');
  }

  #leaveOut(itemId: string, parts: string[]): void {
    const request = this.#find(itemId);
    if (request)
      this.changes.leaveOut(request.params, parts).catch((error) => this.#find(itemId) && showError(messageOf(error)));
  }

  #decide(itemId: string, decision: Decision): void {
    if (!this.server.decide(itemId, decision, this.changes.leftOut[itemId]))
      vscode.window.setStatusBarMessage('Reins: that request no longer waits.', 5000);
  }

  #find(itemId: string): ApprovalRequest | undefined {
    return this.#waiting.find(({ params }) => params.itemId === itemId);
  }
}
