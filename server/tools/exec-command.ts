import { statSync } from 'node:fs';
import * as z from 'zod/mini';
import { parsePatch } from '../changes/patch-format';
import { refusePlaceholders } from '../masking/masked-edits';
import { learnEnvironment } from '../masking/sources';
import { isPlainRead } from '../policy/plain-reads';
import { canAsk, judgeCommand } from '../policy/policy';
import { allowedBy, deniedBy, proposeRule } from '../policy/rules';
import { type SimpleCommand, simpleCommands } from '../policy/shell-syntax';
import { limits } from '../protocol/limits';
import { isContained } from '../sandbox/contained';
import { commandEnvironment } from '../sandbox/environment';
import { loginEnvironment } from '../sandbox/login-environment';
import { resolveModelPath } from '../sandbox/model-paths';
import { preparePipes } from '../sandbox/output-pipe';
import { findSandbox, launchUnder } from '../sandbox/sandbox';
import { shellArguments, terminalArguments } from '../sandbox/shell';
import { commandActions } from './command-actions';
import { type CommandItem, withCommandItem } from './command-item';
import { CommandSession, type SessionOptions } from './command-session';
import { applyEdits } from './edit-files';
import { passGate, permissionsOf } from './gate';
import { defineTool, optional, type ToolContext, type ToolResult } from './tool';

const defaultWaitMs = 10_000;
const longestWaitMs = 10 * 60_000;
const bytesPerToken = 4;
const killed = 137;

export const waitArguments = {
  yield_time_ms: optional(z.number(), 'How long to wait for it to end. Raise it for builds and tests.'),
  max_output_tokens: optional(z.number(), 'Past this, the middle of the output is left out.'),
};

/** What only the first command needs, side by side. A login shell can take a second, which a model's first answer hides. */
export async function prepareForCommands(context: ToolContext) {
  const permissions = permissionsOf(context);
  const { profile } = permissions;
  const [inherited, sandbox] = [loginEnvironment(), profile && findSandbox(profile, context.settings)];
  preparePipes();
  return { permissions, inherited, sandboxProblem: (await sandbox)?.problem };
}

/** Nothing for a command that cannot write to the workspace. */
export const observeCommand = (
  { command, cwd, profile }: Pick<SessionOptions, 'command' | 'cwd' | 'profile'>,
  context: ToolContext,
) =>
  profile?.workspace.length === 0 ? undefined : context.changes.observe(command, cwd, { isConfined: profile !== null });

export async function attend(
  session: CommandSession,
  args: { yield_time_ms?: number; max_output_tokens?: number },
  context: ToolContext,
  waitMs: number,
) {
  const outputBytes = args.max_output_tokens
    ? Math.max(args.max_output_tokens, 100) * bytesPerToken
    : limits.modelOutputBytes;
  const result = await session.attend(
    context,
    Math.max(250, Math.min(args.yield_time_ms ?? waitMs, longestWaitMs)),
    Math.min(outputBytes, limits.keptOutputBytes),
  );
  context.sessions.forgetIfEnded(session);
  return result;
}

const Arguments = z.object({
  cmd: z.string(),
  workdir: optional(z.string(), 'Defaults to the working directory.'),
  tty: optional(
    z.boolean(),
    'Gives it a terminal, so that write_stdin can type into it. Otherwise its input is empty.',
  ),
  ...waitArguments,
  sandbox_permissions: optional(
    z.enum(['use_default', 'require_escalated']),
    'require_escalated asks the user to run it outside the sandbox.',
  ),
  justification: optional(z.string(), 'With require_escalated: one sentence that tells the user why.'),
  prefix_rule: optional(z.array(z.string()), 'Its first words, which the user may choose to always allow.'),
});
type Arguments = z.output<typeof Arguments>;

/** Models that know `apply_patch` as a program call it through the shell. */
const patchInShell =
  /^\s*(?:cd +(?:'([^']+)'|"([^"$`]+)"|([\w./~-]+)) *&& *)?apply_patch\s*<<\s*(['"]?)(\w+)\4\n(.*)\n\5\s*$/s;
const sandboxSymptom =
  /Read-only file system|not permitted|EPERM|EROFS|EAI_AGAIN|ENOTFOUND|ENETUNREACH|unreachable|resolve host|name resolution/i;

export const execCommand = defineTool(
  {
    name: 'exec_command',
    description:
      `Runs a command in a new shell. If it is still running after yield_time_ms (${defaultWaitMs} by default), it goes on, and you ` +
      'get a session ID for write_stdin. Whatever it puts in the background with & ends when it does.',
    arguments: Arguments,
    onlyReads: ({ cmd }) => typeof cmd === 'string' && isPlainRead(simpleCommands(cmd)),
  },
  async (args, context) => {
    const cwd = resolveModelPath(context.settings.cwd, args.workdir ?? '.');
    const [, single, double, bare, , , patch] = patchInShell.exec(args.cmd) ?? [];
    if (patch) return applyEdits(parsePatch(patch), resolveModelPath(cwd, single ?? double ?? bare ?? '.'), context);
    if (Buffer.byteLength(args.cmd) > limits.commandBytes) {
      throw new Error(`The command is over the limit of ${limits.commandBytes} bytes. Write files with apply_patch.`);
    }
    if (args.cmd.includes('\0')) throw new Error('A command cannot hold null bytes.');
    const parts = simpleCommands(args.cmd);
    if (!isPlainRead(parts)) refusePlaceholders(args.cmd);
    const description = { command: args.cmd, cwd, commandActions: commandActions(args.cmd, parts, cwd) };
    return withCommandItem(context, description, (item) => gateAndRun(item, args, parts, context));
  },
);

async function gateAndRun(
  item: CommandItem,
  args: Arguments,
  parts: SimpleCommand[] | undefined,
  context: ToolContext,
): Promise<ToolResult> {
  const { id: itemId, command, cwd, commandActions } = item;
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`There is no directory ${cwd}.`);
  const argv = args.tty ? terminalArguments(command) : shellArguments(command);
  context.sessions.makeRoom();
  const { permissions, inherited, sandboxProblem } = await prepareForCommands(context);
  if (sandboxProblem) context.warn(`${sandboxProblem} Without the sandbox, no command runs without your approval.`);

  const { config } = context;
  const contained = isContained();
  const verdict = judgeCommand(permissions, {
    plainRead: isPlainRead(parts),
    contained,
    escalation: args.sandbox_permissions === 'require_escalated' ? (args.justification ?? '') : undefined,
    sandboxProblem,
    deniedBy: deniedBy(config.rules, command),
    allowed: allowedBy(config.rules, parts),
  });
  const rule = verdict.outcome === 'ask' ? proposeRule(parts, args.prefix_rule, verdict.profile !== null) : null;
  const subjects = [`command ${JSON.stringify([cwd, command])}`];
  const granted = await passGate(context, verdict, { itemId, subjects, command, cwd, commandActions, rule });

  learnEnvironment(await inherited, config);
  const env = commandEnvironment(await inherited, config);
  const observation = await observeCommand({ command, cwd, profile: granted }, context);
  const confine = async () => {
    // Last, as files may have appeared during the question or the snapshot.
    const profile = await context.guard.complete(granted);
    return { profile, launch: await launchUnder(profile, argv, cwd) };
  };
  const { profile, launch } = await confine().catch(async (error) => {
    await observation?.end();
    throw error;
  });
  context.signal.throwIfAborted();
  const session = new CommandSession({
    warn: (message) => context.warn(message),
    command,
    cwd,
    env,
    launch,
    profile,
    terminal: args.tty ?? false,
  });
  context.sessions.add(session);
  session.show(context, item, observation);
  const result = await attend(session, args, context, defaultWaitMs);
  if (contained) {
    if (session.exitCode === killed)
      result.output += "\nIt was killed, most likely for passing the container's memory limit.";
  } else if (profile && session.exitCode && canAsk(permissions.approvalPolicy) && sandboxSymptom.test(result.output)) {
    result.output += '\nThe sandbox may be the cause. If the task needs this, call again with require_escalated.';
  }
  return result;
}
