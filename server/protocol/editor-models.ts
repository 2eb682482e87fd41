// A conversation with one of the editor's own models, in the terms that editors have for it.
import * as z from 'zod/mini';
import { json, jsonObject, nothing, numberOrNull, request, text } from './define';

export const OfferedModel = z.lazy(() => z.object({ id: text, name: text, contextWindow: numberOrNull }));

const words = () => z.object({ type: z.literal('text'), text });
const image = () => z.object({ type: z.literal('image'), mimeType: text, base64: text });
const call = () => z.object({ type: z.literal('call'), callId: text, name: text, input: json });
const result = () =>
  z.object({ type: z.literal('result'), callId: text, content: z.array(z.union([words(), image()])) });
const failure = () =>
  z.object({ type: z.literal('failure'), reason: z.enum(['refused', 'blocked', 'notFound', 'other']), message: text });

export const EditorMessage = z.lazy(() =>
  z.object({ role: z.enum(['user', 'assistant']), parts: z.array(z.union([words(), image(), call(), result()])) }),
);
export type EditorMessage = z.output<typeof EditorMessage>;

/** Sent only to a client that has called `reins/lm/offer`. */
export const editorModelRequests = {
  'reins/lm/list': request("Asks for the editor's language models.", nothing, () => ({
    models: z.array(OfferedModel),
  })),
  'reins/lm/open': request(
    'Hands over a request for one of them. The client answers at once, and keeps the response under `streamId`.',
    () => ({
      streamId: text,
      model: text,
      messages: z.array(EditorMessage),
      tools: z.array(z.object({ name: text, description: text, inputSchema: jsonObject })),
    }),
    nothing,
  ),
  'reins/lm/read': request(
    'Asks for the next part of that response. Null ends it.',
    () => ({ streamId: text }),
    () => ({ part: z.nullable(z.union([words(), call(), failure()])) }),
  ),
  'reins/lm/close': request(
    'Drops the response, and cancels it if it still runs.',
    () => ({ streamId: text }),
    nothing,
  ),
};
export type EditorModelMethod = keyof typeof editorModelRequests;
