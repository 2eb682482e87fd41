import * as vscode from 'vscode';
import type { Answers } from '../server/client/client';
import type { EditorMessage } from '../server/protocol/editor-models';
import { messageOf } from '../server/protocol/errors';
import type { Answer, ServerRequest } from '../server/protocol/methods';
import type { AppServer } from './app-server';

type Request = ServerRequest<'reins/lm/open'>['params'];
type ResponsePart = NonNullable<Answer<'reins/lm/read'>['part']>;

const justification = 'Reins sends your messages, and the files and command output that it reads, to this model.';
const reasons = { NoPermissions: 'refused', Blocked: 'blocked', NotFound: 'notFound' } as const;

/** Ids are unique only within a vendor. */
const idOf = ({ vendor, id }: vscode.LanguageModelChat) => `${vendor}/${id}`;

/** Offers the models of `vscode.lm` to each server that starts. None is touched until the server asks. */
export function offerEditorModels(server: AppServer): vscode.Disposable {
  const streams = new Map<string, { parts: AsyncIterator<ResponsePart>; cancel: vscode.CancellationTokenSource }>();
  const close = (streamId: string) => {
    streams.get(streamId)?.cancel.cancel();
    streams.delete(streamId);
    return {};
  };
  const answers: Answers<'lm'> = {
    'reins/lm/list': async () => ({
      models: (await vscode.lm.selectChatModels()).map((model) => ({
        id: idOf(model),
        name: model.name,
        contextWindow: model.maxInputTokens || null,
      })),
    }),
    'reins/lm/open'(request) {
      const cancel = new vscode.CancellationTokenSource();
      streams.set(request.streamId, { parts: respond(request, cancel.token), cancel });
      return {};
    },
    'reins/lm/read': async ({ streamId }) => ({ part: (await streams.get(streamId)?.parts.next())?.value ?? null }),
    'reins/lm/close': ({ streamId }) => close(streamId),
  };
  server.answerers.push(answers);
  return server.onEvent((event) => {
    if (event.type !== 'state') return;
    // A server that has gone cannot cancel what it asked for.
    for (const streamId of streams.keys()) close(streamId);
    if (event.state.type === 'ready') server.request('reins/lm/offer', {}).catch(() => {});
  });
}

async function* respond(request: Request, token: vscode.CancellationToken): AsyncGenerator<ResponsePart> {
  try {
    const [vendor] = request.model.split('/');
    const model = (await vscode.lm.selectChatModels({ vendor })).find((each) => idOf(each) === request.model);
    if (!model) throw vscode.LanguageModelError.NotFound();
    const messages = request.messages.map(
      ({ role, parts }) =>
        new vscode.LanguageModelChatMessage(
          vscode.LanguageModelChatMessageRole[role === 'user' ? 'User' : 'Assistant'],
          parts.map(inputPart),
        ),
    );
    const { stream } = await model.sendRequest(messages, { justification, tools: request.tools }, token);
    for await (const part of stream) {
      if (part instanceof vscode.LanguageModelTextPart) yield { type: 'text', text: part.value };
      else if (part instanceof vscode.LanguageModelToolCallPart)
        yield { type: 'call', callId: part.callId, name: part.name, input: part.input };
    }
  } catch (error) {
    const code = (error as { code?: keyof typeof reasons } | undefined)?.code;
    yield { type: 'failure', reason: (code && reasons[code]) ?? 'other', message: messageOf(error) };
  }
}

function inputPart(part: EditorMessage['parts'][number]): vscode.LanguageModelInputPart {
  switch (part.type) {
    case 'text':
      return new vscode.LanguageModelTextPart(part.text);
    case 'image':
      return vscode.LanguageModelDataPart.image(Buffer.from(part.base64, 'base64'), part.mimeType);
    case 'call':
      return new vscode.LanguageModelToolCallPart(part.callId, part.name, part.input as object);
    case 'result':
      return new vscode.LanguageModelToolResultPart(part.callId, part.content.map(inputPart));
  }
}
