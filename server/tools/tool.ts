import * as z from 'zod/mini';
import type { ItemDelta } from '../client/timeline';
import type { Config, Rules } from '../config/schema';
import type { TurnChanges } from '../ledger/turn-changes';
import type { HistoryItem, ToolOutput } from '../model/history';
import type { ToolSpec } from '../model/model';
import type { Guard } from '../policy/guard';
import type { Item, ProposedFile } from '../protocol/items';
import type { Answer, Notification, ServerRequest, TurnMethod } from '../protocol/methods';
import { validate } from '../protocol/validate';
import type { ThreadSettings } from '../store/records';
import type { CommandSessions } from './command-sessions';

type Omitting<T, Keys extends PropertyKey> = T extends unknown ? Omit<T, Keys> : never;
export type NewItem = Omitting<Item, 'id' | 'startedAtMs' | 'completedAtMs'>;
/** The turn fills in where a message belongs. */
export type Placeless<Message extends { params: unknown }> = Omit<Message['params'], 'threadId' | 'turnId'>;

export type ToolNotification =
  'turn/plan/updated' | 'item/mcpToolCall/progress' | 'item/commandExecution/terminalInteraction' | 'error';

/** The running turn, as a tool sees it. */
export interface ToolContext {
  readonly signal: AbortSignal;
  /** As they are now: the user may change the mode, or save config.toml, during a turn. */
  readonly settings: ThreadSettings;
  readonly config: Config;
  readonly sessions: CommandSessions;
  readonly changes: TurnChanges;
  readonly guard: Guard;
  /** Saves and announces an item. */
  start<New extends NewItem>(item: New): Extract<Item, { type: New['type'] }>;
  stream(itemId: string, method: ItemDelta['method'], delta: string, index?: number): void;
  /** Completes an item and extends the history, in one transaction. */
  record(item: Item | undefined, history?: HistoryItem[]): void;
  notify<M extends ToolNotification>(method: M, params: Placeless<Notification<M>>): void;
  /** Pauses until a client answers. An error, a malformed answer and an interrupt all give nothing. */
  ask<M extends TurnMethod>(
    method: M,
    params: Placeless<ServerRequest<M>>,
    extras?: AskExtras,
  ): Promise<Answer<M> | undefined>;
  /** Remembers what the user has allowed for the whole thread. */
  grant(grants: string[]): void;
  saveRule(kind: keyof Rules, rule: string, scope: 'user' | 'project'): Promise<void>;
  interrupt(): void;
  warn(message: string): void;
}

export interface AskExtras {
  /** The whole files of a change, for a client that wants to show them. */
  files?: ((rejected: string[]) => ProposedFile[]) | undefined;
  /** Withdraws the question early. */
  signal?: AbortSignal;
}

export interface ToolResult {
  /** The final state of the item that the tool started. */
  item?: Item | undefined;
  /** For the model. */
  output: ToolOutput['output'];
}

export interface Tool {
  spec: ToolSpec;
  /** Whether this call changes nothing, and so may run beside its like. */
  onlyReads?(args: Record<string, unknown>): boolean;
  /** A tool that has started an item sees to its end, whatever happens. Before that, a thrown error goes to the model as text. */
  run(args: Record<string, unknown>, context: ToolContext): Promise<ToolResult>;
}

export const always = () => true;

export const optional = <Schema extends z.ZodMiniType>(schema: Schema, description: string) =>
  z.optional(schema.check(z.describe(description)));

export function defineTool<Arguments extends z.ZodMiniType>(
  {
    arguments: schema,
    onlyReads,
    ...spec
  }: Omit<ToolSpec, 'parameters'> & Pick<Tool, 'onlyReads'> & { arguments: Arguments },
  run: (args: z.output<Arguments>, context: ToolContext) => Promise<ToolResult>,
): Tool {
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, { io: 'input' });
  const reject = (problem: string) => new Error(`Invalid arguments for ${spec.name}: ${problem}`);
  // Models write null for an argument that they mean to leave out.
  const given = (args: object) => Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null));
  return {
    spec: { ...spec, parameters },
    onlyReads,
    run: (args, context) => run(validate(schema, given(args), reject), context),
  };
}
