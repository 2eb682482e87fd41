// Reads the answer of `GET /models`, in which each provider has names of its own for things.
import * as z from 'zod/mini';

export interface ListedModel {
  id: string;
  name: string;
  contextWindow: number | undefined;
}

const size = z.catch(z.optional(z.number()), undefined);
const label = z.catch(z.optional(z.string()), undefined);
const Entries = z.nullish(
  z.array(
    z.object({
      id: label,
      slug: label,
      model: label,
      name: label,
      display_name: label,
      visibility: label,
      context_window: size,
      context_length: size,
      max_context_length: size,
      max_input_tokens: size,
      max_model_len: size,
      meta: z.catch(z.optional(z.object({ n_ctx: size })), undefined),
    }),
  ),
);

const notForChat = /embed|whisper|tts|dall-e|moderation|transcribe|realtime|-audio|gpt-image|sora/;

export function parseCatalog(answer: unknown): ListedModel[] {
  const { data, models } = z.parse(z.object({ data: Entries, models: Entries }), answer);
  return (data ?? models ?? []).flatMap((entry) => {
    // Gemini lists its models under a prefix that nobody writes.
    const id = (entry.id ?? entry.slug ?? entry.model)?.replace(/^models\/(?=gemini-)/, '');
    if (!id || notForChat.test(id) || (entry.visibility ?? 'list') !== 'list') return [];
    const contextWindow =
      entry.context_window ??
      entry.context_length ??
      entry.max_context_length ??
      entry.max_input_tokens ??
      entry.max_model_len ??
      entry.meta?.n_ctx;
    return [{ id, name: entry.display_name ?? entry.name ?? id, contextWindow }];
  });
}
