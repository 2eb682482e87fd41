import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  inputRequired,
  type McpServer,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { messageOf } from '../../protocol/errors';
import type { Call, Outcome, Question } from './call';
import { answerLimitMs, type Calls } from './calls';
import { formOf, isYes } from './question';

type Request = ServerContext['mcpReq'];

const heartbeatMs = 2000;
/** After so many rounds, the official client gives a call up, and its result would be lost. */
const mostRounds = 10;

/**
 * Carries calls over MCP requests. Before 2026-07-28, a question is a request of ours while the client's waits.
 * Since then it is the result, and the client repeats its request with the answer.
 */
export class Exchange {
  constructor(
    private readonly server: McpServer,
    private readonly calls: Calls,
    private readonly era: 'legacy' | 'modern',
  ) {}

  async serve({ mcpReq: request }: ServerContext, begin: () => Call) {
    request.signal.throwIfAborted();
    const key = request.requestState<string>();
    const call = key === undefined ? begin() : this.#resume(key, request);
    const stop = () => call.stop();
    request.signal.addEventListener('abort', stop);
    const stopReporting = reportProgress(call, request);
    try {
      for (;;) {
        const step = await call.next();
        if ('content' in step) return resultOf(step);
        if (!this.#showsForms(request))
          step.decline("it needs the user's approval, and this MCP client cannot ask for that (it has no elicitation)");
        else if (this.era === 'legacy') await ask(step, request);
        else if (++call.questionCount > mostRounds)
          step.decline(`one call can ask only ${mostRounds} questions. Use reins-reply to have it asked`);
        else
          return inputRequired({
            inputRequests: { approval: inputRequired.elicit(formOf(step.text)) },
            requestState: this.calls.park(call, step),
          });
      }
    } finally {
      stopReporting();
      request.signal.removeEventListener('abort', stop);
    }
  }

  #resume(key: string, request: Request): Call {
    const parked = this.calls.unpark(key);
    if (!parked) throw new Error('That question no longer waits, so this answer has allowed nothing.');
    settle(parked.question, request.inputResponses?.approval);
    return parked.call;
  }

  #showsForms(request: Request): boolean {
    const envelope = request.envelope as Record<string, ClientCapabilities | undefined> | undefined;
    const { elicitation } =
      (this.era === 'modern' ? envelope?.[CLIENT_CAPABILITIES_META_KEY] : this.server.server.getClientCapabilities()) ??
      {};
    // One that names no mode is from before there were others.
    return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
  }
}

const settle = (question: Question, answer: unknown) =>
  isYes(answer) ? question.allow() : question.decline('the user did not allow it');

const ask = (question: Question, { send, signal }: Request) =>
  send({ method: 'elicitation/create', params: formOf(question.text) }, { signal, timeout: answerLimitMs }).then(
    (answer) => settle(question, answer),
    (error) => question.decline(`the user could not be asked (${messageOf(error)})`),
  );

/** Also when nothing happens, since progress is what keeps a client from timing out. Returns the means to stop. */
function reportProgress(call: Call, { _meta, notify }: Request): () => void {
  const progressToken = _meta?.progressToken;
  if (progressToken === undefined) return () => {};
  let progress = 0;
  call.onActivity = () => {
    const params = { progressToken, progress: ++progress, message: call.activity };
    notify({ method: 'notifications/progress', params }).catch(() => {});
  };
  const heartbeat = setInterval(call.onActivity, heartbeatMs);
  return () => {
    clearInterval(heartbeat);
    call.onActivity = undefined;
  };
}

/** Many hosts show their model only the text, so the id is in that too. */
function resultOf({ threadId, content, isError }: Outcome): CallToolResult {
  const texts = threadId ? [content, `threadId: ${threadId}`] : [content];
  return {
    content: texts.map((text) => ({ type: 'text', text })),
    ...(threadId && { structuredContent: { threadId, content } }),
    ...(isError && { isError }),
  };
}
