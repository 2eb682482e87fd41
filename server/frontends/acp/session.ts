import { type ContentBlock, type PromptResponse, RequestError } from '@agentclientprotocol/sdk/unstable';
import type { Connection } from '../../client/connection';
import { printable } from '../../client/display';
import { FollowedThread } from '../../client/followed-thread';
import { errorCodes } from '../../protocol/errors';
import type { UserInput } from '../../protocol/items';
import type { Params, Result } from '../../protocol/methods';
import type { Turn } from '../../protocol/threads';
import { commandOf } from './commands';
import { inputOf } from './content';
import type { Editor } from './editor';
import { Narrator } from './narrator';
import { responder } from './responder';
import { Settings } from './settings';
import { Updates } from './updates';

/** A thread that the editor has open. */
export class Session {
  readonly id: string;
  readonly updates: Updates;
  readonly narrator: Narrator;
  readonly settings: Settings;
  readonly #thread: FollowedThread;
  /** A prompt that comes during another steers its turn, so there can be several. */
  readonly #prompts = new Map<AbortController, Promise<unknown>>();
  readonly #warnings = new Set<string>();

  constructor(
    private readonly connection: Connection,
    editor: Editor,
    opened: Result<'thread/start'>,
    private readonly roots: string[],
  ) {
    this.id = opened.thread.id;
    this.updates = new Updates(editor, this.id);
    this.#thread = new FollowedThread(
      connection,
      opened,
      responder(editor, this.updates, () => this.#thread),
    );
    this.narrator = new Narrator(this.#thread, this.updates, () => this.#prompts.size > 0);
    this.settings = new Settings(this.#thread, this.updates);
  }

  /** Starts them now, as a turn waits only a moment for a server that it has never seen. */
  async lend(servers: Params<'reins/thread/mcpServers/lend'>['servers']): Promise<void> {
    const { connection, id: threadId } = this;
    await connection.request('reins/thread/mcpServers/lend', { threadId, servers });
    for (const serverName of Object.keys(servers))
      connection.request('mcpServerStatus/list', { threadId, serverName }).catch(console.error);
  }

  /** Between prompts it waits, as an editor may show nothing then. */
  warn(warning: string): void {
    if (this.#prompts.size > 0) this.updates.warn(warning);
    else this.#warnings.add(warning);
  }

  async prompt(blocks: ContentBlock[], withdrawn: AbortSignal): Promise<PromptResponse> {
    const cancel = new AbortController();
    const signal = AbortSignal.any([cancel.signal, withdrawn]);
    const work = this.#carryOut(blocks.map(inputOf), signal).finally(() => this.updates.flush());
    this.#prompts.set(cancel, work);
    try {
      const turn = await work;
      if (turn?.error && !signal.aborted) {
        const message = printable(turn.error.message);
        throw turn.error.codexErrorInfo === 'unauthorized'
          ? RequestError.authRequired(undefined, message)
          : new RequestError(errorCodes.internalError, message);
      }
      const isCancelled = signal.aborted || turn?.status === 'interrupted';
      return { stopReason: isCancelled ? 'cancelled' : 'end_turn', ...this.#usage() };
    } catch (error) {
      if (signal.aborted) return { stopReason: 'cancelled' };
      throw error;
    } finally {
      this.#prompts.delete(cancel);
    }
  }

  cancel(): void {
    for (const cancel of this.#prompts.keys()) cancel.abort();
  }

  async close(): Promise<void> {
    this.cancel();
    await Promise.allSettled(this.#prompts.values());
    // Another window may have deleted the thread.
    await Promise.allSettled([this.connection.request('reins/command/stop', { threadId: this.id }), this.lend({})]);
    await this.#thread.leave();
  }

  async #carryOut(input: UserInput[], signal: AbortSignal): Promise<Turn | undefined> {
    const thread = this.#thread;
    this.updates.notePrompt();
    for (const warning of this.#warnings) this.updates.warn(warning);
    this.#warnings.clear();
    await this.settings.refresh();
    signal.throwIfAborted();
    const send = (message: UserInput[]) =>
      thread.send({
        input: message,
        collaborationMode: { mode: this.settings.isPlanning ? 'plan' : 'default' },
        'reins/roots': this.roots,
      });
    const command = commandOf(input);
    const turnId = await (command ? command({ thread, send, say: (text) => this.updates.say(text) }) : send(input));
    return turnId ? thread.outcome(turnId, signal) : undefined;
  }

  #usage(): Pick<PromptResponse, 'usage'> {
    if (!this.#thread.usage) return {};
    const { cachedInputTokens, reasoningOutputTokens, ...counts } = this.#thread.usage.total;
    return { usage: { ...counts, cachedReadTokens: cachedInputTokens, thoughtTokens: reasoningOutputTokens } };
  }
}
