import type { Answer, ApprovalRequest, ServerRequest } from '../protocol/methods';
import type { RequestId } from '../protocol/peer';
import type { Decision } from '../protocol/permissions';
import type { Question } from './client';

type Eventually<T> = T | Promise<T>;

/**
 * Answers what a turn asks of its client. Each is called once for a request, however often the link is cut.
 * The signal says that the answer is no longer wanted. What is left out, or throws, is a refusal by this client.
 */
export interface Responder {
  approve?(
    request: ApprovalRequest,
    signal: AbortSignal,
  ): Eventually<Decision | Answer<'item/fileChange/requestApproval'>>;
  ask?(request: Question['request'], signal: AbortSignal): Eventually<Answer<Question['request']['method']>>;
  callTool?(call: ServerRequest<'item/tool/call'>['params'], signal: AbortSignal): Eventually<Answer<'item/tool/call'>>;
}

interface Prompt {
  /** That of its latest copy, or none since a cut. */
  id: RequestId | undefined;
  answer: Promise<unknown>;
  unwanted: AbortController;
}

/** One thread's requests to this client. A new copy of a request shares the answer of the first. */
export class Prompts {
  readonly #open = new Map<string, Prompt>();

  constructor(private readonly responder: Responder) {}

  receive(request: ServerRequest, id: RequestId): Promise<unknown> | undefined {
    const key = JSON.stringify(request);
    const known = this.#open.get(key);
    if (known) {
      known.id = id;
      return known.answer;
    }
    const unwanted = new AbortController();
    const respond = this.#responderTo(request, unwanted.signal);
    if (!respond) return undefined;
    // What a responder says once it has been called off is no answer, and no refusal.
    const answer = Promise.resolve()
      .then(respond)
      .finally(() => unwanted.signal.aborted && new Promise(() => {}));
    this.#open.set(key, { id, answer, unwanted });
    return answer;
  }

  /** The ids belonged to the link that was cut. */
  forgetIds(): void {
    for (const prompt of this.#open.values()) prompt.id = undefined;
  }

  /** Ends the request with this id, or with none, those that have had no new copy since the cut. */
  withdraw(id?: RequestId): void {
    for (const [key, prompt] of this.#open) {
      if (prompt.id !== id) continue;
      this.#open.delete(key);
      prompt.unwanted.abort();
    }
  }

  withdrawAll(): void {
    this.forgetIds();
    this.withdraw();
  }

  #responderTo(request: ServerRequest, signal: AbortSignal): (() => unknown) | undefined {
    const { responder } = this;
    switch (request.method) {
      case 'item/commandExecution/requestApproval':
      case 'item/fileChange/requestApproval':
        return (
          responder.approve &&
          (async () => {
            const answer = await responder.approve?.(request, signal);
            return typeof answer === 'object' && 'decision' in answer ? answer : { decision: answer };
          })
        );
      case 'item/tool/requestUserInput':
      case 'mcpServer/elicitation/request':
        return responder.ask && (() => responder.ask?.(request, signal));
      case 'item/tool/call':
        return responder.callTool && (() => responder.callTool?.(request.params, signal));
      default:
        return undefined;
    }
  }
}
