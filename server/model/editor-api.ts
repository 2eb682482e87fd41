// The models that an editor already has, reached through its connection to us.
import { randomUUID } from 'node:crypto';
import * as z from 'zod/mini';
import { type EditorModelMethod, editorModelRequests } from '../protocol/editor-models';
import { ConnectionClosed, messageOf } from '../protocol/errors';
import type { Answer, ServerRequest } from '../protocol/methods';
import type { Subscriber } from '../threads/subscriber';
import { untilAborted } from '../until-aborted';
import type { ListedModel } from './catalog';
import { editorRequest } from './editor-request';
import { refusal } from './failures';
import { assistantMessage, type ToolCall } from './history';
import {
  type ModelApi,
  ModelError,
  type ModelEvent,
  type ModelRequest,
  type ModelResult,
  whileEditorReloads,
} from './model';
import type { Provider } from './providers';
import { type Recipient, repairHistory } from './repair';

type Failure = Extract<Answer<'reins/lm/read'>['part'], { type: 'failure' }>;

export class EditorApi implements ModelApi {
  constructor(
    private readonly provider: Provider,
    private readonly editor: Subscriber,
  ) {}

  async respond(
    request: ModelRequest,
    recipient: Recipient,
    signal: AbortSignal,
    onEvent: (event: ModelEvent) => void,
  ): Promise<ModelResult> {
    const stream = { streamId: randomUUID() };
    const calls: ToolCall[] = [];
    let text = '';
    try {
      const body = editorRequest(request, repairHistory(request.history, recipient));
      await this.#ask('reins/lm/open', { ...stream, ...body }, signal);
      for (;;) {
        const { part } = await this.#ask('reins/lm/read', stream, signal);
        if (!part) break;
        if (part.type === 'failure') throw this.#explain(part, request.model);
        if (part.type === 'call') {
          const args = JSON.stringify(part.input ?? {});
          calls.push({ type: 'function_call', call_id: part.callId || randomUUID(), name: part.name, arguments: args });
        } else {
          text += part.text;
          onEvent({ type: 'text', delta: part.text });
        }
      }
    } finally {
      // An editor that has gone has nothing left to close.
      this.editor.request({ method: 'reins/lm/close', params: stream }).reply.catch(() => {});
    }
    for (const output of [...(text ? [assistantMessage(text)] : []), ...calls]) onEvent({ type: 'outputDone', output });
    return { usage: undefined, cutShort: undefined };
  }

  async list(signal: AbortSignal): Promise<ListedModel[]> {
    const { models } = await this.#ask('reins/lm/list', {}, signal);
    return models.map((model) => ({ ...model, contextWindow: model.contextWindow ?? undefined }));
  }

  async #ask<M extends EditorModelMethod>(
    method: M,
    params: ServerRequest<M>['params'],
    signal: AbortSignal,
  ): Promise<Answer<M>> {
    const { idleTimeoutMs } = this.provider;
    const { promise, resolve, reject } = Promise.withResolvers();
    const silence = setTimeout(() => reject(new Error(`nothing arrived for ${idleTimeoutMs / 1000} s`)), idleTimeoutMs);
    try {
      this.editor.request({ method, params } as ServerRequest).reply.then(resolve, reject);
      const answer = z.safeParse(editorModelRequests[method].result, await untilAborted(promise, signal));
      if (!answer.success) throw new Error(`its answer to ${method} is malformed`);
      return answer.data as Answer<M>;
    } catch (error) {
      signal.throwIfAborted();
      const retry = error instanceof ConnectionClosed ? whileEditorReloads : undefined;
      throw new ModelError(`Could not use the editor's models: ${messageOf(error)}`, 'other', retry);
    } finally {
      clearTimeout(silence);
    }
  }

  #explain({ reason, message }: Failure, model: string): ModelError {
    switch (reason) {
      case 'refused':
        return new ModelError(
          `The editor has not allowed Reins to use ${model}. Send again and choose Allow, or connect another model.`,
          'unauthorized',
        );
      case 'blocked':
        return new ModelError(`The editor has blocked requests to ${model}: ${message}`, 'usageLimitExceeded');
      case 'notFound':
        return new ModelError(
          `The editor has no model ${model}. Enable the extension that provides it, or connect another model.`,
          'modelNotFound',
        );
      case 'other':
        // It may tell of an overflow or a refused image. The model's extension does its own retrying.
        return refusal(this.provider, { status: 400, message });
    }
  }
}
