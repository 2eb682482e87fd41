import { randomUUID } from 'node:crypto';
import type { Connection } from '../../client/connection';
import { sandboxModeOf } from '../../client/modes';
import type { ApprovalPolicy, SandboxMode } from '../../protocol/permissions';
import { Call, type Question } from './call';
import { type Ceiling, requireNoExtras, requireWithin } from './ceiling';
import type { Folders } from './folders';

export const answerLimitMs = 10 * 60_000;

export interface Start {
  prompt: string;
  cwd?: string | undefined;
  model?: string | undefined;
  sandbox?: SandboxMode | undefined;
  'approval-policy'?: ApprovalPolicy | undefined;
}

/** Admits calls, and runs those of one thread in order. */
export class Calls {
  /** The end of each busy thread's last call. */
  readonly #queues = new Map<string, Promise<void>>();
  readonly #parked = new Map<string, { call: Call; question: Question; timer: NodeJS.Timeout }>();

  constructor(
    private readonly connection: Connection,
    private readonly folders: Folders,
  ) {}

  start({ prompt, model, sandbox, 'approval-policy': approvalPolicy, ...rest }: Start): Call {
    const call = new Call();
    const ended: Promise<void> = call.run(this.connection, prompt, async () => {
      const cwd = this.folders.find(rest.cwd);
      const ceiling = await this.connection.request('reins/setup/read', { cwd });
      this.#admit(ceiling, cwd, sandbox ?? sandboxModeOf(ceiling.sandbox), approvalPolicy ?? ceiling.approvalPolicy);
      const opened = await this.connection.request('thread/start', { cwd, model, sandbox, approvalPolicy });
      this.#enqueue(opened.thread.id, ended);
      return opened;
    });
    return call;
  }

  reply({ threadId, prompt }: { threadId: string; prompt: string }): Call {
    // A caller that goes on instead of answering has given that call up, and has no other way to say so.
    for (const [key, { call }] of this.#parked) if (call.threadId === threadId) this.unpark(key)?.call.stop();
    const call = new Call(threadId);
    const earlier = this.#queues.get(threadId);
    if (earlier) call.report("Waiting for the thread's earlier call");
    const ended = call.run(this.connection, prompt, async () => {
      await earlier;
      const opened = await this.connection.request('thread/resume', { threadId, excludeTurns: true });
      try {
        const ceiling = await this.connection.request('reins/setup/read', { cwd: opened.cwd });
        this.#admit(ceiling, opened.cwd, sandboxModeOf(opened.sandbox), opened.approvalPolicy);
        requireNoExtras(ceiling, opened.sandbox);
      } catch (error) {
        await this.connection.request('thread/unsubscribe', { threadId });
        throw error;
      }
      return opened;
    });
    this.#enqueue(threadId, ended);
    return call;
  }

  /** Keeps a call between two requests. The key is good for one answer, to this question. */
  park(call: Call, question: Question): string {
    const key = randomUUID();
    const timer = setTimeout(() => this.unpark(key)?.call.stop(), answerLimitMs);
    this.#parked.set(key, { call, question, timer });
    return key;
  }

  unpark(key: string): { call: Call; question: Question } | undefined {
    const parked = this.#parked.get(key);
    this.#parked.delete(key);
    clearTimeout(parked?.timer);
    return parked;
  }

  #admit(ceiling: Ceiling, cwd: string, sandbox: SandboxMode, approvalPolicy: ApprovalPolicy): void {
    requireWithin(ceiling, sandbox, approvalPolicy);
    if (sandbox !== 'read-only' && sandboxModeOf(ceiling.sandbox) !== 'danger-full-access')
      this.folders.requireWritable(cwd);
  }

  #enqueue(threadId: string, ended: Promise<void>): void {
    this.#queues.set(threadId, ended);
    void ended.then(() => this.#queues.get(threadId) === ended && this.#queues.delete(threadId));
  }
}
