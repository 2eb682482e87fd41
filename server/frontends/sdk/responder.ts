// Turns a user's callbacks into answers to the server's requests.

import type { Responder } from '../../client/prompts';
import { latestItem } from '../../client/timeline';
import { messageOf } from '../../protocol/errors';
import type { Answer, ApprovalRequest, ServerRequest } from '../../protocol/methods';
import type { Decision } from '../../protocol/permissions';
import type { ClientTool, Turn } from '../../protocol/threads';
import { excessOf } from '../../transport/message-limits';
import { ReinsError } from './errors';
import { dataUrl } from './input';
import type { Approval, Callbacks } from './options';
import { type ReadSchema, readSchema } from './schema';
import type { CallContext, Tool } from './tools';

type ToolAnswer = Answer<'item/tool/call'>;

const envelopeBytes = 4096;

/** A thread's tools, with their schemas read. */
export class Toolset {
  readonly definitions: ClientTool[] = [];
  readonly #tools = new Map<string, { tool: Tool; input: ReadSchema }>();

  constructor(tools: Record<string, Tool>) {
    if (Array.isArray(tools)) throw new ReinsError('`tools` is an object, whose keys are the names of the tools.');
    for (const [name, tool] of Object.entries(tools)) {
      const input = readSchema(tool.input ?? { type: 'object' });
      if ((input.json.type ?? 'object') !== 'object')
        throw new ReinsError(`The input of the tool ${name} must be an object.`);
      this.#tools.set(name, { tool, input });
      this.definitions.push({ name, description: tool.description, inputSchema: input.json });
    }
  }

  /** Gives nothing for a tool that is not one of these. */
  async call(name: string, given: unknown, context: CallContext): Promise<ToolAnswer | undefined> {
    const found = this.#tools.get(name);
    if (!found) return undefined;
    try {
      const args = await found.input.parse(given).catch((error) => {
        throw new Error(`The arguments are not valid: ${messageOf(error)}`);
      });
      const answer = { success: true, contentItems: [contentOf(await found.tool.run(args, context))] };
      // The link would refuse it too, but the model would not learn why.
      const excess = excessOf(JSON.stringify(answer), envelopeBytes);
      if (excess) throw new Error(excess);
      return answer;
    } catch (error) {
      return { success: false, contentItems: [contentOf(messageOf(error))] };
    }
  }
}

function contentOf(value: unknown): ToolAnswer['contentItems'][number] {
  if (value instanceof Uint8Array) return { type: 'inputImage', imageUrl: dataUrl(value) };
  return { type: 'inputText', text: typeof value === 'string' ? value : (JSON.stringify(value) ?? '') };
}

export type Handlers = Omit<Callbacks, 'tools'> & { tools?: Toolset | undefined };

export interface Asked {
  handlers: Handlers;
  turns: readonly Turn[];
  /** Set while the running turn is this client's own. It stops the turn with an error. */
  fail: ((error: unknown) => void) | undefined;
}

function approvalOf({ method, params }: ApprovalRequest, turns: readonly Turn[]): Approval {
  const { reason } = params;
  if (method === 'item/commandExecution/requestApproval')
    return { type: 'command', command: params.command, cwd: params.cwd, reason };
  const item = latestItem(turns, params.itemId);
  if (item?.type !== 'fileChange') throw new ReinsError('The change that waits for approval is not in the timeline.');
  return { type: 'fileChange', changes: item.changes, reason };
}

/** Whatever a caller without types may return, only these approve. */
const decisions = new Map<unknown, Decision>([
  [true, 'accept'],
  ['accept', 'accept'],
  ['acceptForSession', 'acceptForSession'],
  ['cancel', 'cancel'],
]);

export function responderOf(current: () => Asked): Responder {
  const contextOf = ({ threadId, turnId }: Omit<CallContext, 'signal'>, signal: AbortSignal) => ({
    threadId,
    turnId,
    signal,
  });

  /** With no callback, this client refuses in its own turns, and in other clients' turns leaves the answer to them. */
  async function answer<T>(signal: AbortSignal, refusal: T, call: () => Promise<T | undefined> | undefined) {
    const { fail } = current();
    try {
      const answered = await call();
      if (answered) return answered;
    } catch (error) {
      if (!fail || signal.aborted) throw error;
      fail(error);
      // The interrupt withdraws the request. A refusal could arrive first, and let the model go on.
      return new Promise<never>(() => {});
    }
    if (fail) return refusal;
    throw new Error('This client has no answer.');
  }

  async function askEach({ params }: ServerRequest<'item/tool/requestUserInput'>, signal: AbortSignal) {
    const { ask } = current().handlers;
    if (!ask) return undefined;
    const answers = [];
    for (const question of params.questions) {
      signal.throwIfAborted();
      answers.push([question.id, { answers: [(await ask(question, contextOf(params, signal))) ?? []].flat() }]);
    }
    return { answers: Object.fromEntries(answers) };
  }

  return {
    approve: (request, signal) =>
      answer<Decision>(signal, 'decline', async () => {
        const { handlers, turns } = current();
        if (!handlers.approve) return undefined;
        const decision = await handlers.approve(approvalOf(request, turns), contextOf(request.params, signal));
        return decisions.get(decision) ?? 'decline';
      }),
    ask: (request, signal) =>
      request.method === 'item/tool/requestUserInput'
        ? answer(signal, { answers: {} }, () => askEach(request, signal))
        : answer<Answer<typeof request.method>>(signal, { action: 'decline' }, async () =>
            current().handlers.elicit?.(request.params, contextOf(request.params, signal)),
          ),
    callTool: (call, signal) =>
      answer(signal, { success: false, contentItems: [contentOf(`${call.tool} is no longer available.`)] }, () =>
        current().handlers.tools?.call(call.tool, call.arguments, contextOf(call, signal)),
      ),
  };
}
