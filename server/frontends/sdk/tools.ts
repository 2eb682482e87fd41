import type { Infer, Schema, StandardSchema } from './schema';

export interface CallContext {
  threadId: string;
  turnId: string;
  /** Aborts once the answer is no longer wanted. */
  signal: AbortSignal;
}

export interface Tool<Arguments = unknown> {
  /** Tells the model what the tool does, and when to use it. */
  description: string;
  /** An object's schema. Arguments that do not fit never reach `run`, and the model is told why. */
  input?: Schema | undefined;
  /** The model gets a string as it is, bytes as an image, anything else as JSON, and of an error, the message. */
  run(args: Arguments, context: CallContext): unknown;
}

/** Gives `run` the type of its arguments from `input`. */
export function tool<Input extends Schema = StandardSchema<Record<string, never>>>(
  definition: Tool<Infer<Input>> & { input?: Input },
): Tool<Infer<Input>> {
  return definition;
}
