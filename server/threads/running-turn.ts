import type { AgentTurn, Aside } from '../agent/turn';
import { projectDirectories } from '../config/project';
import type { Config, Rules } from '../config/schema';
import { valueAt, withValue } from '../config/tables';
import { TurnChanges } from '../ledger/turn-changes';
import { masked, maskedFields } from '../masking/known-secrets';
import { MaskedDeltas, maskedForModel } from '../masking/masked-turn';
import { extendVisible } from '../model/compacted';
import { charsPerToken, type HistoryItem, partsOf, textOf } from '../model/history';
import { Guard } from '../policy/guard';
import { messageOf } from '../protocol/errors';
import type { Item } from '../protocol/items';
import type { Notification, ServerRequest, TurnMethod } from '../protocol/methods';
import type { TokenCounts, Turn } from '../protocol/threads';
import { noTokens, type ThreadRecord, type ThreadSettings, type TurnRecord } from '../store/records';
import type { CommandSessions } from '../tools/command-sessions';
import { inProject } from '../worktree/places';
import type { Audience } from './audience';
import type { Services } from './services';
import type { StoredThread } from './stored-thread';
import { TurnRecorder } from './turn-recorder';
import { usageView } from './views';

interface TurnOwner {
  thread: StoredThread;
  audience: Audience;
  sessions: CommandSessions;
  services: Services;
}

const onlyReading = { approvalPolicy: 'never', sandbox: { type: 'readOnly', networkAccess: false } } as const;

const interrupted = new Error('The turn was interrupted.');

/** What the agent and its tools see of a running turn. */
export class RunningTurn implements AgentTurn {
  readonly recorder: TurnRecorder;
  readonly changes: TurnChanges;
  readonly guard: Guard = new Guard(this);
  /** The latest plan and diff, for a client that joins late. */
  readonly state = new Map<string, Notification>();
  inputWaits = false;
  readonly #abort = new AbortController();
  readonly #warned = new Set<string>();
  readonly #deltas = new MaskedDeltas((...delta) => this.recorder.stream(...delta));
  #config: Config;
  #aside: Aside | undefined;

  constructor(
    private readonly owner: TurnOwner,
    stored: TurnRecord,
    private readonly schema: object | undefined,
    /** In place of the thread's, for this turn alone. */
    public ownSettings: ThreadSettings | undefined,
  ) {
    this.recorder = new TurnRecorder(owner.thread, owner.audience, stored, (error) => this.#abort.abort(error));
    this.#config = owner.thread.readConfig(owner.services.config);
    const place = { ...this.recorder.place, store: owner.thread.store, turnStartedMs: stored.startedMs };
    this.changes = new TurnChanges(owner.services, place, this);
  }

  get threadId() {
    return this.recorder.place.threadId;
  }

  get signal() {
    return this.#abort.signal;
  }

  get sessions() {
    return this.owner.sessions;
  }

  get models() {
    return this.owner.services.models;
  }

  get mcp() {
    return this.owner.services.mcp;
  }

  get config() {
    return this.#config;
  }

  get settings(): ThreadSettings {
    const { settings: stored } = this.owner.thread.record;
    const settings = this.ownSettings ? { ...this.ownSettings, grants: stored.grants } : stored;
    if (this.#aside) return { ...settings, isPlanning: false, ...this.#aside.settings };
    return settings.isPlanning ? { ...settings, ...onlyReading } : settings;
  }

  get history() {
    return this.#aside?.history ?? this.owner.thread.history;
  }

  get outputSchema() {
    return this.#aside?.outputSchema ?? this.schema;
  }

  get lastUsage() {
    return this.owner.thread.record.usage.last;
  }

  get hasInput() {
    return this.inputWaits && !this.#aside;
  }

  interrupt(): void {
    this.#abort.abort(interrupted);
  }

  takeInput(preamble: HistoryItem[]): void {
    this.#reloadConfig();
    if (this.#aside) extendVisible(this.#aside.history, preamble);
    else if (this.inputWaits || this.recorder.hasNotes || preamble.length > 0) this.recorder.takeInput(preamble);
    this.inputWaits &&= this.#aside !== undefined;
  }

  /** The tool goes on with what it gave, and all others get that masked. */
  readonly start: AgentTurn['start'] = (item) => ({ ...this.recorder.start(maskedFields(item)), ...item }) as never;
  readonly stream: AgentTurn['stream'] = (...delta) => this.#deltas.push(...delta);

  current(itemId: string): Item {
    this.#deltas.end(itemId);
    return this.recorder.current(itemId);
  }

  record(item: Item | undefined, given: HistoryItem[] = []): void {
    if (item) this.#deltas.end(item.id);
    const history = given.map(maskedForModel);
    this.recorder.record(maskedFields(item), this.#aside ? [] : history);
    if (this.#aside) extendVisible(this.#aside.history, history);
    if (history.some(({ type }) => type === 'compaction')) this.#noteCompaction();
  }

  announceChanges(diff: string): void {
    this.#publish('turn/diff/updated', { diff });
    this.recorder.notify({ method: 'reins/changes/updated', params: { threadId: this.threadId } });
  }

  readonly notify: AgentTurn['notify'] = (method, params) => this.#publish(method, params);

  readonly ask: AgentTurn['ask'] = (method, params, { files, signal } = {}) => {
    const request = { method, params: { ...this.recorder.place, ...params } } as unknown as ServerRequest<TurnMethod>;
    return this.owner.audience.ask(
      request,
      files,
      signal ? AbortSignal.any([this.signal, signal]) : this.signal,
    ) as never;
  };

  grant(grants: string[]): void {
    const { thread } = this.owner;
    const { settings } = thread.record;
    thread.write(() =>
      thread.update({ settings: { ...settings, grants: [...new Set([...settings.grants, ...grants])] } }),
    );
  }

  /** A project's rules go in the user's own file too, where they need no trust and cannot be committed by accident. */
  async saveRule(kind: keyof Rules, rule: string, scope: 'user' | 'project'): Promise<void> {
    const path = [
      ...(scope === 'project' ? ['projects', projectDirectories(inProject(this.settings.cwd))[0]] : []),
      'rules',
      kind,
    ];
    const { editConfig } = await import('../config/write');
    await editConfig(this.owner.services.config.path, (table) =>
      withValue(table, path, [...new Set([...((valueAt(table, path) as string[]) ?? []), rule])]),
    );
    this.#reloadConfig();
  }

  addUsage(last: TokenCounts, contextWindow: number | undefined): void {
    const total = { ...this.owner.thread.record.usage.total };
    for (const count of Object.keys(total) as (keyof TokenCounts)[]) total[count] += last[count];
    this.#setUsage(last, { total, contextWindow });
    this.#announceUsage(last);
  }

  warn(message: string): void {
    if (this.#warned.has(message)) return;
    this.#warned.add(message);
    this.recorder.notify({ method: 'warning', params: { threadId: this.threadId, message: masked(message) } });
  }

  async aside(aside: Aside, work: () => Promise<void>): Promise<void> {
    const { lastUsage } = this;
    this.#aside = aside;
    this.#setUsage(undefined);
    try {
      await work();
    } finally {
      this.#aside = undefined;
      this.#setUsage(lastUsage);
    }
  }

  /** Ends the turn, with what its work threw if it did. Never throws. */
  end(failure: { error: unknown } | undefined): Turn {
    const cause = this.signal.aborted ? this.signal.reason : failure?.error;
    return this.recorder.end(!failure ? 'completed' : cause === interrupted ? 'interrupted' : 'failed', cause);
  }

  #publish(method: Notification['method'], params: object): void {
    const notification = { method, params: { ...this.recorder.place, ...maskedFields(params) } } as Notification;
    if (method.endsWith('/updated')) this.state.set(method, notification);
    this.recorder.notify(notification);
  }

  /** Saved with the thread's next write. */
  #setUsage(last: TokenCounts | undefined, more: Partial<ThreadRecord['usage']> = {}): void {
    const { thread } = this.owner;
    thread.record = { ...thread.record, usage: { ...thread.record.usage, ...more, last } };
  }

  #announceUsage(last: TokenCounts): void {
    this.#publish('thread/tokenUsage/updated', { tokenUsage: usageView(this.owner.thread.record.usage, last) });
  }

  /** The provider's count no longer holds. Until its next one, clients get an estimate. */
  #noteCompaction(): void {
    this.#setUsage(undefined);
    const tokens = Math.ceil(this.history.reduce((sum, item) => sum + textOf(partsOf(item)).length, 0) / charsPerToken);
    this.#announceUsage({ ...noTokens, totalTokens: tokens, inputTokens: tokens });
  }

  /** A file that is saved half-edited does not end the turn. */
  #reloadConfig(): void {
    try {
      this.#config = this.owner.thread.readConfig(this.owner.services.config);
    } catch (error) {
      this.warn(`The turn goes on with the configuration as it was. ${messageOf(error)}`);
    }
  }
}
