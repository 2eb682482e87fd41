import type { Answer, ApprovalRequest, Notification, ServerRequest } from '../protocol/methods';
import type { RequestId } from '../protocol/peer';
import type { Decision } from '../protocol/permissions';
import type { Answers, Question, Request } from './client';
import { CodexAdapter, isReins } from './codex-adapter';
import type { Connection } from './connection';
import { despiteCuts } from './despite-cuts';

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

/** What a host needs on top of a connection: the approvals and questions that wait, and one protocol whatever the server. */
export class HostClient {
  readonly #waiting = new Map<RequestId, Waiting>();
  readonly #questions = new Map<RequestId, Question & { reply(answer: unknown): void }>();
  readonly #codex: CodexAdapter;
  readonly #send: Request;

  constructor(
    private readonly connection: Connection,
    private readonly listener: ClientListener,
  ) {
    this.#send = despiteCuts(connection);
    this.#codex = new CodexAdapter(this.#send, (notification) => this.#notice(notification));
    connection.listen({
      request: (request, id) => this.#receive(this.isForeign ? this.#codex.asOurRequest(request) : request, id),
      notification: (notification) => (this.isForeign ? this.#codex.receive(notification) : this.#notice(notification)),
      lost: () => this.#forgetAll(),
      ended: () => this.#forgetAll(),
    });
  }

  /** The server lacks our additions to the protocol. */
  get isForeign(): boolean {
    return !isReins(this.connection.server);
  }

  get home(): string {
    return this.connection.server.codexHome;
  }

  readonly request: Request = (method, params) => (this.isForeign ? this.#codex.request : this.#send)(method, params);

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

  #receive(request: ServerRequest, id: RequestId): Promise<unknown> | undefined {
    const { method, params } = request;
    const answerer = method.startsWith('reins/') && this.listener.answerers?.find((each) => method in each);
    if (answerer) return Promise.resolve(answerer[method as keyof Answers]?.(params as never));
    if (this.listener.questions && questionMethods.includes(method))
      return this.#ask(id, request as Question['request']);
    return approvalMethods.includes(method) ? this.#wait(id, request as ApprovalRequest) : undefined;
  }

  #notice(notification: Notification): void {
    if (notification.method === 'serverRequest/resolved') this.#forget(notification.params.requestId);
    this.listener.notification(notification);
  }

  #wait(id: RequestId, request: ApprovalRequest): Promise<unknown> {
    return new Promise((reply) => {
      // After a resume, a new copy takes the place of the old.
      for (const [oldId, old] of this.#waiting)
        if (old.request.params.itemId === request.params.itemId) this.#waiting.delete(oldId);
      this.#waiting.set(id, { request, reply });
      this.#announce();
    });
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

  /** Those that still wait come again when their threads are resumed. */
  #forgetAll(): void {
    this.#codex.forgetTurns();
    this.#waiting.clear();
    this.#questions.clear();
    this.#announceQuestions();
    this.#announce();
  }

  #announce(): void {
    this.listener.approvals([...this.#waiting.values()].map(({ request }) => request));
  }
}
