import * as z from 'zod/mini';
import { json, numberOrNull, orElse, text, textOrNull } from './define';

export const UserInput = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text, text_elements: orElse(z.array(json), []) }),
  z.object({ type: z.literal('image'), url: text }),
  z.object({ type: z.literal('localImage'), path: text }),
  z.object({ type: z.literal('skill'), name: text, path: text }),
  z.object({ type: z.literal('mention'), name: text, path: text }),
]);
export type UserInput = z.output<typeof UserInput>;

export const CommandAction = z.lazy(() =>
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('read'), command: text, name: text, path: text }),
    z.object({ type: z.literal('listFiles'), command: text, path: textOrNull }),
    z.object({ type: z.literal('search'), command: text, query: textOrNull, path: textOrNull }),
    z.object({ type: z.literal('unknown'), command: text }),
  ]),
);
export type CommandAction = z.output<typeof CommandAction>;

export const FileChange = z.lazy(() =>
  z.object({
    path: text,
    kind: z.discriminatedUnion('type', [
      z.object({ type: z.literal('add') }),
      z.object({ type: z.literal('delete') }),
      z.object({ type: z.literal('update'), move_path: textOrNull }),
    ]),
    /** Unified hunks for an update; the whole text for an added or deleted file. */
    diff: text,
  }),
);
export type FileChange = z.output<typeof FileChange>;

/** A file as it is and as a waiting change would leave it. Null stands for no file. */
export const ProposedFile = z.lazy(() => z.object({ path: text, before: textOrNull, after: textOrNull }));
export type ProposedFile = z.output<typeof ProposedFile>;

const finding = () => ({
  file: text,
  startLine: z.number(),
  endLine: z.number(),
  severity: z.enum(['critical', 'high', 'medium', 'low']),
  title: text,
  body: text,
});
export const Finding = z.lazy(() => z.object(finding()));
export type Finding = z.output<typeof Finding>;

/** The anchor has a hash of each of its lines as they were reviewed, after those of `linesAbove` neighbours. */
export const AnchoredFinding = z.lazy(() =>
  z.object({ ...finding(), anchor: z.optional(z.object({ hashes: z.array(z.number()), linesAbove: z.number() })) }),
);
export type AnchoredFinding = z.output<typeof AnchoredFinding>;

export const ToolContent = z.lazy(() =>
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('inputText'), text }),
    z.object({ type: z.literal('inputImage'), imageUrl: text }),
  ]),
);

export const Item = z.lazy(() => {
  const item = <Type extends string, Shape extends z.core.$ZodLooseShape>(type: Type, shape: Shape) =>
    z.object({
      type: z.literal(type),
      id: text,
      startedAtMs: z.number(),
      /** Null for as long as deltas may follow. */
      completedAtMs: numberOrNull,
      ...shape,
    });
  /** Why an action was refused, failed or stopped, in words for the user. */
  const note = { 'reins/note': z.optional(text) };
  const action = { status: z.enum(['inProgress', 'completed', 'failed', 'declined']), ...note };
  const call = {
    status: z.enum(['inProgress', 'completed', 'failed']),
    tool: text,
    arguments: json,
    durationMs: numberOrNull,
    ...note,
  };

  return z.discriminatedUnion('type', [
    item('userMessage', {
      clientId: textOrNull,
      content: z.array(UserInput),
      'reins/planning': z.optional(z.boolean()),
    }),
    item('agentMessage', { text, phase: z.nullable(z.enum(['commentary', 'final_answer'])) }),
    item('reasoning', { summary: z.array(text), content: z.array(text) }),
    item('commandExecution', {
      ...action,
      command: text,
      cwd: text,
      source: z.enum(['agent', 'userShell', 'unifiedExecInteraction']),
      /** The session's id, for a command that has outlived its first wait. */
      processId: textOrNull,
      commandActions: z.array(CommandAction),
      aggregatedOutput: textOrNull,
      exitCode: numberOrNull,
      durationMs: numberOrNull,
    }),
    item('fileChange', { ...action, changes: z.array(FileChange) }),
    item('mcpToolCall', {
      ...call,
      server: text,
      result: z.nullable(z.object({ content: z.array(json), structuredContent: json })),
      error: z.nullable(z.object({ message: text })),
    }),
    item('dynamicToolCall', {
      ...call,
      namespace: textOrNull,
      contentItems: z.nullable(z.array(ToolContent)),
      success: z.nullable(z.boolean()),
    }),
    item('webSearch', { query: text }),
    item('imageView', { path: text }),
    item('enteredReviewMode', { review: text }),
    item('exitedReviewMode', { review: text, 'reins/findings': z.array(AnchoredFinding) }),
    item('contextCompaction', { 'reins/summary': z.optional(text) }),
  ]);
});
export type Item = z.output<typeof Item>;
export type ItemOf<Type extends Item['type']> = Extract<Item, { type: Type }>;
