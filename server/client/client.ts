import { errorCodes, RpcError } from '../protocol/errors';
import type {
  Answer,
  ApprovalRequest,
  Method,
  Notification,
  Params,
  Result,
  ServerMethod,
  ServerRequest,
} from '../protocol/methods';
import type { Peer, RequestId } from '../protocol/peer';
import type { Decision } from '../protocol/permissions';

export type Request = <M extends Method>(method: M, params: Params<M>) => Promise<Result<M>>;

/** Answers to the requests that the server makes of an editor, such as those under `reins/buffer/`. */
export type Answers<Area extends string = string> = {
  [M in Extract<ServerMethod, `reins/${Area}/${string}`>]: (
    params: ServerRequest<M>['params'],
  ) => Answer<M> | Promise<Answer<M>>;
};

export interface Question {
  /** The same for the new copy that a resume brings. */
  key: string;
  request: ServerRequest<'item/tool/requestUserInput' | 'mcpServer/elicitation/request'>;
}

export interface ClientListener {
  /** Like `approvals`. Without it, questions and forms are refused. */
  questions?(waiting: Question[]): void;
  answerers?: Partial<Answers>[];
  notification(notification: Notification): void;
  /** Called with every waiting approval, oldest first, whenever one comes or goes. */
  approvals(waiting: ApprovalRequest[]): void;
}

interface Waiting {
  request: ApprovalRequest;
  reply(result: Answer<'item/fileChange/requestApproval'>): void;
}

const approvalMethods: string[] = [
  'item/commandExecution/requestApproval',
  'item/fileChange/requestApproval',
] satisfies ApprovalRequest['method'][];

const questionMethods: string[] = [
  'item/tool/requestUserInput',
  'mcpServer/elicitation/request',
] satisfies Question['request']['method'][];

/** A typed client of the app server. It keeps the approvals and questions that wait for an answer. */
export class Client {
  readonly #waiting = new Map<RequestId, Waiting>();
  readonly #questions = new Map<RequestId, Question & { reply(answer: unknown): void }>();

  constructor(
    private readonly peer: Peer,
    private readonly listener: ClientListener,
  ) {
    peer.listen({
      request: (method, params, id) => {
        const answerer = method.startsWith('reins/') && listener.answerers?.find((each) => method in each);
        if (answerer) return answerer[method as keyof Answers]?.(params as never);
        if (listener.questions && questionMethods.includes(method))
          return this.#ask(id, { method, params } as Question['request']);
        if (!approvalMethods.includes(method))
          throw new RpcError(errorCodes.methodNotFound, `Unknown method ${method}`);
        return new Promise((reply) => {
          const request = { method, params } as ApprovalRequest;
          // After a resume, a new copy takes the place of the old.
          for (const [oldId, old] of this.#waiting)
            if (old.request.params.itemId === request.params.itemId) this.#waiting.delete(oldId);
          this.#waiting.set(id, { request, reply });
          this.#announce();
        });
      },
      notification: (method, params) => {
        const notification = { method, params } as Notification;
        if (notification.method === 'serverRequest/resolved') this.#forget(notification.params.requestId);
        listener.notification(notification);
      },
      closed: () => {
        this.#waiting.clear();
        this.#questions.clear();
        this.#announceQuestions();
        this.#announce();
      },
    });
  }

  readonly request: Request = async (method, params) => (await this.peer.request(method, params).reply) as never;

  async initialize(clientInfo: Params<'initialize'>['clientInfo']): Promise<Result<'initialize'>> {
    const result = await this.request('initialize', { clientInfo });
    this.peer.notify('initialized', {});
    return result;
  }

  /** Answers the approval of an item, leaving out the `rejected` parts of a change. False if it no longer waits. */
  decide(itemId: string, decision: Decision, rejected: string[] = []): boolean {
    for (const [id, { request, reply }] of this.#waiting) {
      if (request.params.itemId !== itemId) continue;
      reply({ decision, ...(rejected.length > 0 && { 'reins/rejected': rejected }) });
      this.#forget(id);
      return true;
    }
    return false;
  }

  answer(key: string, answer: unknown): void {
    for (const [id, question] of this.#questions) {
      if (question.key !== key) continue;
      question.reply(answer);
      this.#forget(id);
    }
  }

  #ask(id: RequestId, request: Question['request']): Promise<unknown> {
    return new Promise((reply) => {
      this.#questions.set(id, { key: JSON.stringify(request.params), request, reply });
      this.#announceQuestions();
    });
  }

  #announceQuestions(): void {
    const byKey = new Map([...this.#questions.values()].map(({ key, request }) => [key, { key, request }]));
    this.listener.questions?.([...byKey.values()]);
  }

  #forget(id: RequestId): void {
    if (this.#questions.delete(id)) this.#announceQuestions();
    if (this.#waiting.delete(id)) this.#announce();
  }

  #announce(): void {
    this.listener.approvals([...this.#waiting.values()].map(({ request }) => request));
  }
}
