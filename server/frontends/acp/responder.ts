// What a turn asks of the user, as requests to the editor.
import type {
  CreateElicitationRequest,
  ElicitationSchema,
  PermissionOption,
  RequestPermissionRequest,
  ToolCallContent,
} from '@agentclientprotocol/sdk/unstable';
import { printable, revealInvisible } from '../../client/display';
import type { FollowedThread } from '../../client/followed-thread';
import type { Responder } from '../../client/prompts';
import { latestItem } from '../../client/timeline';
import type { Item } from '../../protocol/items';
import type { ApprovalRequest, ServerRequest } from '../../protocol/methods';
import { diffsOf } from './diffs';
import type { Editor } from './editor';
import { block, toolCallOf } from './tool-calls';
import type { Updates } from './updates';

const options = [
  { optionId: 'accept', name: 'Allow', kind: 'allow_once' },
  { optionId: 'acceptForSession', name: 'Allow for This Thread', kind: 'allow_always' },
  { optionId: 'decline', name: 'Reject', kind: 'reject_once' },
] as const satisfies PermissionOption[];

type Questions = ServerRequest<'item/tool/requestUserInput'>['params']['questions'];

export function responder(editor: Editor, updates: Updates, threadOf: () => FollowedThread): Responder {
  const { client, capabilities } = editor;
  return {
    async approve(request, cancellationSignal) {
      const thread = threadOf();
      const item = latestItem(thread.turns, request.params.itemId);
      const call = item && toolCallOf(item, thread.opened.cwd);
      if (!call) return 'decline';
      const toolCall = { ...call, status: 'pending' as const, content: await proposalOf(request, item, thread) };
      await updates.flush();
      cancellationSignal.throwIfAborted();
      const asked: RequestPermissionRequest = { sessionId: thread.id, toolCall, options: [...options] };
      const { outcome } = await client.request('session/request_permission', asked, { cancellationSignal });
      if (outcome.outcome === 'cancelled') return 'cancel';
      const decision = options.find(({ optionId }) => optionId === outcome.optionId)?.optionId ?? 'decline';
      if (decision !== 'decline' && !cancellationSignal.aborted)
        updates.send({ sessionUpdate: 'tool_call_update', toolCallId: item.id, status: 'in_progress' });
      return decision;
    },

    async ask({ method, params }, cancellationSignal) {
      const isQuestion = method === 'item/tool/requestUserInput';
      const form = isQuestion
        ? { mode: 'form' as const, message: 'Reins has a question.', requestedSchema: schemaOf(params.questions) }
        : {
            mode: params.mode,
            message: printable(`${params.serverName}: ${params.message}`),
            ...(params.mode === 'url'
              ? { url: params.url, elicitationId: params.elicitationId ?? crypto.randomUUID() }
              : { requestedSchema: params.requestedSchema }),
          };
      if (!capabilities.elicitation?.[form.mode]) throw new Error('The editor cannot show this.');
      await updates.flush();
      const request = { sessionId: params.threadId, ...form } as CreateElicitationRequest;
      const answer = await client.request('elicitation/create', request, { cancellationSignal });
      const content = answer.action === 'accept' ? ((answer.content ?? {}) as Record<string, string>) : undefined;
      if (!isQuestion) return content ? { action: 'accept', content } : { action: 'decline' };
      const answers = params.questions.map(({ id }, index) => {
        const given = [content?.[`choice${index}`], content?.[`words${index}`]];
        return [id, { answers: given.filter(Boolean) }];
      });
      return { answers: Object.fromEntries(answers) };
    },
  };
}

/** Editors shorten titles, so the whole command is in the content. */
async function proposalOf(
  { method, params }: ApprovalRequest,
  item: Item,
  { connection, id: threadId }: FollowedThread,
): Promise<ToolCallContent[]> {
  const said = (text: string | null) => (text ? [block(revealInvisible(text))] : []);
  if (method === 'item/commandExecution/requestApproval')
    return [block(revealInvisible(params.command), 'sh'), ...said(`In ${params.cwd}\n${params.reason ?? ''}`.trim())];
  const { files } = await connection.request('reins/fileChange/read', { threadId, itemId: item.id });
  return [...diffsOf(files, item.type === 'fileChange' ? item.changes : []), ...said(params.reason)];
}

/** The user can always answer in their own words. */
function schemaOf(questions: Questions): ElicitationSchema {
  const fields = questions.flatMap(({ question, options: choices }, index) => {
    const words = [`words${index}`, { type: 'string', title: choices ? 'Or in your own words' : question }];
    if (!choices) return [words];
    const oneOf = choices.map(({ label, description }) => ({ const: label, title: label, description }));
    return [[`choice${index}`, { type: 'string', title: question, oneOf }], words];
  });
  return { type: 'object', properties: Object.fromEntries(fields) };
}
