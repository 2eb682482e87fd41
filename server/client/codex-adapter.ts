// A server that speaks the protocol without our additions, such as Codex. What has no stand-in here, the views hide.
import { errorCodes, RpcError } from '../protocol/errors';
import type { Method, Notification, Params, Result, ServerRequest } from '../protocol/methods';
import type { ApprovalPolicy } from '../protocol/permissions';
import type { Turn } from '../protocol/threads';
import { attachedText } from './attachments';
import type { Request } from './client';
import { asOurItem, proposedFiles } from './codex-items';
import { type Permissions, policyOf, readSetup } from './codex-setup';
import { reduceTimeline } from './timeline';

type StandIns = { [M in Method]?: (params: Params<M>) => Promise<Result<M>> };

const turnsInPage = 10;
const leftOpen = ['agentMessage', 'reasoning', 'contextCompaction'];

/** Codex takes a mention for the name of an app, and tells the model nothing of a file. */
const asTheirInput = (part: Params<'turn/start'>['input'][number]) =>
  part.type === 'mention' ? attachedText({ label: part.name, text: part.path }) : part;

export const isReins = ({ userAgent }: Result<'initialize'>) => userAgent.includes('(reins ');

export class CodexAdapter {
  /** By thread. Codex's snapshots lack the items that are still open. */
  readonly #running = new Map<string, readonly Turn[]>();
  /** By thread. Codex takes them only along with a message. */
  readonly #permissions = new Map<string, Permissions>();

  constructor(
    private readonly send: Request,
    private readonly emit: (notification: Notification) => void,
  ) {}

  readonly request: Request = async (method, params) => {
    const standIn = this.#standIns[method];
    if (standIn) return standIn(params as never) as never;
    if (method.startsWith('reins/')) throw new RpcError(errorCodes.methodNotFound, 'Only a Reins server can do that.');
    return this.send(method, params);
  };

  receive(theirs: Notification): void {
    const params = { ...theirs.params };
    if ('item' in params) params.item = asOurItem(params.item);
    const notification = { ...theirs, params } as Notification;
    const threadId = ('threadId' in params && params.threadId) || '';
    const turns = theirs.method === 'turn/started' ? [] : this.#running.get(threadId);
    if (turns) this.#running.set(threadId, reduceTimeline(turns, notification));
    if (theirs.method === 'turn/completed') this.#endTurn(threadId);
    this.emit(notification);
  }

  asOurRequest(request: ServerRequest): ServerRequest {
    if (request.method !== 'item/commandExecution/requestApproval') return request;
    // A request for the network names a host, and maybe no command.
    const { command, cwd, networkApprovalContext } = request.params as typeof request.params & {
      networkApprovalContext?: { host: string } | null;
    };
    const reach = networkApprovalContext && `Connect to ${networkApprovalContext.host}`;
    const shown = { command: [command, reach].filter(Boolean).join('\n'), cwd: cwd ?? '' };
    // Its rules cannot be kept to one project, as our dialog would promise.
    return { ...request, params: { ...request.params, ...shown, proposedExecpolicyAmendment: null } };
  }

  /** Events are about to be missed. */
  forgetTurns(): void {
    this.#running.clear();
  }

  /** Codex never completes a text or a compaction that was cut short. */
  #endTurn(threadId: string): void {
    const [turn] = this.#running.get(threadId) ?? [];
    this.#running.delete(threadId);
    const completedAtMs = Date.now();
    for (const item of turn?.items ?? []) {
      if (!turn || item.completedAtMs || !leftOpen.includes(item.type)) continue;
      const params = { threadId, turnId: turn.id, item: { ...item, completedAtMs }, completedAtMs };
      this.emit({ method: 'item/completed', params });
    }
  }

  readonly #standIns: StandIns = {
    'reins/setup/read': ({ cwd }) => readSetup(this.send, cwd),
    'reins/findings/list': async () => ({ data: [] }),

    'reins/thread/search': async ({ query, ...filter }) => {
      const params = { ...filter, searchTerm: query || null, sortKey: 'updated_at' as const, modelProviders: [] };
      const { data, nextCursor } = await this.send('thread/list', params);
      return { data: data.map((thread) => ({ thread, snippet: null })), nextCursor };
    },

    'reins/thread/timeline': async ({ threadId, cursor }) => {
      const page = await this.send('thread/turns/list', { threadId, cursor, limit: turnsInPage, itemsView: 'full' });
      const [live] = this.#running.get(threadId) ?? [];
      const turns = page.data.map((turn) =>
        turn.id === live?.id ? live : { ...turn, items: turn.items.map(asOurItem) },
      );
      return { turns: turns.reverse(), earlier: page.nextCursor };
    },

    'reins/fileChange/read': async ({ threadId, itemId }) => {
      const item = this.#running.get(threadId)?.[0]?.items.find(({ id }) => id === itemId);
      if (item?.type !== 'fileChange') throw new Error('The server no longer shows that change.');
      return { files: await proposedFiles(this.send, item.changes) };
    },

    'reins/thread/permissions/set': async ({ threadId, approvalPolicy, sandbox }) => {
      const permissions = { approvalPolicy: approvalPolicy as ApprovalPolicy, sandbox: policyOf(sandbox) };
      this.#permissions.set(threadId, permissions);
      const message = 'This server keeps the old mode until the turn ends. Stop the turn to change it now.';
      if (this.#running.has(threadId)) this.emit({ method: 'warning', params: { threadId, message } });
      return permissions;
    },

    'thread/start': async (params) => {
      if (params.sandbox) return this.send('thread/start', params);
      // Codex's own default depends on its trust in the folder, and may not be the mode that the picker has shown.
      const { config } = await this.send('config/read', { cwd: params.cwd });
      const isSet = config.sandbox_mode || config.default_permissions;
      return this.send('thread/start', isSet ? params : { ...params, sandbox: 'workspace-write' });
    },

    'thread/resume': async (params) => ({
      ...(await this.send('thread/resume', params)),
      ...this.#permissions.get(params.threadId),
    }),

    'turn/start': ({ collaborationMode: _, input, ...params }) => {
      const { approvalPolicy, sandbox: sandboxPolicy } = this.#permissions.get(params.threadId) ?? {};
      return this.send('turn/start', { ...params, input: input.map(asTheirInput), approvalPolicy, sandboxPolicy });
    },

    'config/value/write': (params) => this.send('config/value/write', { mergeStrategy: 'replace', ...params }),
  };
}
