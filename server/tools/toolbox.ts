import type { McpServer } from '../mcp/server';
import { knowsPatches } from '../model/families';
import { argumentsOf, type ToolCall, toolOutput } from '../model/history';
import type { ToolSpec } from '../model/model';
import { messageOf } from '../protocol/errors';
import { isTooDeep, tooDeep } from '../protocol/json-depth';
import { limits } from '../protocol/limits';
import { untilAborted } from '../until-aborted';
import { applyPatch } from './apply-patch';
import { askUser } from './ask-user';
import { clientTools } from './client-tools';
import { execCommand } from './exec-command';
import { mcpPrefix, mcpTools, toolsOf } from './mcp-tools';
import { listFiles, readFile, search } from './read-files';
import { replaceText } from './replace-text';
import type { Tool, ToolContext, ToolResult } from './tool';
import { updatePlan } from './update-plan';
import { viewImage } from './view-image';
import { writeStdin } from './write-stdin';

const investigating = [execCommand, writeStdin, readFile, listFiles, search, viewImage];

/** The tools of one request to the model, and the running of its calls. */
export class Toolbox {
  private constructor(
    private readonly tools: Tool[],
    private readonly servers: McpServer[],
    private readonly context: ToolContext,
  ) {}

  static async full(context: ToolContext, servers: McpServer[]): Promise<Toolbox> {
    const { model, dynamicTools } = context.settings;
    const editing = knowsPatches(model) ? [applyPatch] : [applyPatch, replaceText];
    const outside = [...(await mcpTools(servers, context)), ...clientTools(dynamicTools)];
    // Providers refuse two tools of one name. A client may replace one of ours.
    const byName = new Map(
      [...investigating, ...editing, updatePlan, askUser, ...outside].map((tool) => [tool.spec.name, tool]),
    );
    return new Toolbox([...byName.values()], servers, context);
  }

  static forReview(context: ToolContext): Toolbox {
    return new Toolbox(investigating, [], context);
  }

  get specs(): ToolSpec[] {
    return this.tools.map(({ spec }) => spec);
  }

  /** Runs the calls in order, and neighbours that only read side by side. Each result is recorded as it comes. */
  async run(calls: ToolCall[]): Promise<void> {
    const pending = calls.map((call) => ({ call, parallel: calls.length > 1 && this.#onlyReads(call) }));
    while (pending.length > 0) {
      this.context.signal.throwIfAborted();
      const firstWrite = pending.findIndex(({ parallel }, index) => !parallel || index === limits.parallelCalls);
      const batch = pending.splice(0, firstWrite < 0 ? pending.length : Math.max(1, firstWrite));
      await untilAborted(this.context.guard.survey(), this.context.signal);
      const outcomes = await Promise.allSettled(
        batch.map(async ({ call, parallel }) => {
          const { item, output } = await this.#runOne(call);
          // The call may have made a `.env` file, and printed it.
          if (!parallel) await this.context.guard.findSecrets();
          this.context.record(item, [toolOutput(call, output)]);
        }),
      );
      // Only once all have ended, so that none writes into a closed turn.
      for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    }
  }

  #find(name: string): Tool | undefined {
    return this.tools.find(({ spec }) => spec.name === name);
  }

  #onlyReads(call: ToolCall): boolean {
    try {
      return this.#find(call.name)?.onlyReads?.(parseArguments(call)) ?? false;
    } catch {
      return false;
    }
  }

  /** Never throws: a failure is something for the model to read and work around. */
  async #runOne(call: ToolCall): Promise<ToolResult> {
    try {
      const tool = this.#find(call.name) ?? (await this.#findLate(call.name));
      if (!tool)
        throw new Error(
          `There is no tool named ${call.name}. The tools are ${this.specs.map(({ name }) => name).join(', ')}.`,
        );
      return await tool.run(parseArguments(call), this.context);
    } catch (error) {
      return { output: messageOf(error) };
    }
  }

  /** The model may know a tool from earlier in the thread, while its server is still starting. */
  async #findLate(name: string): Promise<Tool | undefined> {
    const server = this.servers.find((each) => name.startsWith(mcpPrefix(each)));
    if (server) await untilAborted(server.connection(), this.context.signal);
    return server && toolsOf(server).find(({ spec }) => spec.name === name);
  }
}

function parseArguments(call: ToolCall): Record<string, unknown> {
  try {
    const args = JSON.parse(argumentsOf(call) || '{}');
    if (typeof args !== 'object' || !args || Array.isArray(args)) throw new Error('expected {…}');
    if (isTooDeep(args)) throw new Error(`they are ${tooDeep}`);
    return args;
  } catch (error) {
    throw new Error(`The arguments for ${call.name} are not a JSON object: ${messageOf(error)}`);
  }
}
