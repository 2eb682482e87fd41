// What the model is told besides the conversation. A request only ever extends the one before, so prompt caches hit.

import { masked } from '../masking/known-secrets';
import { type HistoryItem, type Message, textOf, userMessage } from '../model/history';
import type { ModelRequest, ToolSpec } from '../model/model';
import { originOf } from '../model/models';
import { findProvider } from '../model/providers';
import { canAsk } from '../policy/policy';
import { isContained } from '../sandbox/contained';
import { shellDescription } from '../sandbox/shell';
import { findSkills } from '../skills/skills';
import type { ThreadSettings } from '../store/records';
import { untilAborted } from '../until-aborted';
import { readInstructions } from './instructions';
import systemPrompt from './system-prompt.md';
import type { AgentTurn } from './turn';

type Standing = Record<'instructions' | 'skills', string>;

export function modelRequest(
  { threadId, settings, config, history, outputSchema }: AgentTurn,
  tools: ToolSpec[],
): ModelRequest {
  const instructions = [
    settings.baseInstructions ?? systemPrompt,
    settings.developerInstructions ?? config.developer_instructions,
  ];
  // By default only OpenAI's index is searched: a live page could be made to carry off what the model has read.
  const search = config.web_search ?? (settings.modelProvider === 'openai' ? 'cached' : 'disabled');
  return {
    model: settings.model,
    instructions: instructions.filter(Boolean).join('\n\n'),
    history,
    tools,
    webSearch: search === 'disabled' ? undefined : search === 'live' ? 'live' : 'cached',
    effort: settings.effort,
    summary: settings.summary ?? config.model_reasoning_summary ?? 'auto',
    outputSchema,
    cacheKey: threadId,
  };
}

export const contextWindowOf = ({ config, models, settings }: AgentTurn) =>
  config.model_context_window || models.contextWindow(findProvider(config, settings.modelProvider), settings.model);

/** What the project's files tell the model. They are read once a turn. */
export async function standingContext(turn: AgentTurn): Promise<Standing> {
  const { settings, config } = turn;
  // Without patterns of the user's, nothing here depends on the survey, and the first request does not wait for it.
  const surveyed = turn.guard.survey();
  if (config.deny_read?.length) await untilAborted(surveyed, turn.signal);
  else surveyed.catch(console.error);
  const { secrecy } = turn.guard.glance();
  const { skills, errors } = await findSkills(settings.cwd, config, secrecy);
  for (const { path, message } of errors) turn.warn(`The skill ${path} is left out: ${message}.`);
  const nearest = skills.filter(
    ({ name, enabled }, index) =>
      enabled && skills.findIndex((other) => other.enabled && other.name === name) === index,
  );
  const list = nearest.map(({ name, description, path }) => `- ${name}: ${description} (${path})`).join('\n');
  const howTo =
    'When a task fits a skill, or the user names it as $name, read its file first and follow it. Paths in it are relative to its folder.';
  return {
    instructions: readInstructions([...(settings.roots ?? []), settings.cwd], config, secrecy, (message) =>
      turn.warn(message),
    ),
    skills: list && `${howTo}\n${list}`,
  };
}

/**
 * Whatever differs from what the model last heard. It comes as the user's, because many local models' templates allow
 * a system or developer message only at the start.
 */
export function contextUpdate({ settings, config, history }: AgentTurn, standing: Standing): HistoryItem[] {
  const texts = { ...standing, environment: describeEnvironment(settings) };
  const update: HistoryItem[] = (['instructions', 'skills', 'environment'] as const).flatMap((kind) => {
    const last = history.findLast((item): item is Message => item.type === 'message' && item.kind === kind);
    const text = masked(`<${kind}>\n${texts[kind] || 'There are none any more.'}\n</${kind}>`);
    return (last ? textOf(last.content) === text : !texts[kind]) ? [] : [userMessage(text, kind)];
  });
  const origin = originOf(findProvider(config, settings.modelProvider), settings.model);
  return history.findLast((item) => item.type === 'origin')?.origin === origin
    ? update
    : [{ type: 'origin', origin }, ...update];
}

function describeEnvironment(settings: ThreadSettings): string {
  const now = new Date();
  return [
    `Working directory: ${settings.cwd}`,
    ...(settings.roots?.length ? [`Other folders of the workspace: ${settings.roots.join(', ')}`] : []),
    `System: ${process.platform}, ${shellDescription}`,
    `Date: ${new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10)}`,
    ...describePermissions(settings),
  ].join('\n');
}

const planning =
  'Plan mode: nothing is writable and the network is off. Study the code, ask about what only the user can decide, and end with a ' +
  'plan that can be carried out as it stands: the steps in order, the files that each touches, and how to check the result.';

const onlySimpleReads = 'Only simple reads run, such as cat, ls, grep, rg, find, sed -n and git log, diff or show.';

function describePermissions({ sandbox, approvalPolicy, isPlanning }: ThreadSettings): string[] {
  if (isPlanning) return isContained() ? [planning, onlySimpleReads] : [planning];
  const asksFirst =
    approvalPolicy === 'untrusted'
      ? ['Approvals: the user is asked before each edit, and each command that is not a simple read.']
      : [];
  if (isContained()) {
    const network = sandbox.type === 'workspaceWrite' ? ` The network is ${sandbox.networkAccess ? 'on' : 'off'}.` : '';
    const writable = 'You can write to the working directory, your home and /tmp.';
    const room = sandbox.type === 'readOnly' ? `Change nothing. ${onlySimpleReads}` : writable + network;
    return [`Sandbox: a container, which no command can leave. ${room}`, ...asksFirst];
  }
  if (sandbox.type !== 'readOnly' && sandbox.type !== 'workspaceWrite') return ['Sandbox: none.', ...asksFirst];
  if (process.platform === 'win32')
    return [
      `Sandbox: none on this system, so commands ${canAsk(approvalPolicy) ? "need the user's approval" : 'are refused'}. Read, search and edit with the other tools.`,
      ...(sandbox.type === 'readOnly' ? ['Nothing is writable.'] : asksFirst),
    ];
  const writable =
    sandbox.type === 'readOnly'
      ? 'nothing is writable'
      : `you can write to ${['the working directory', ...sandbox.writableRoots].join(', ')} and temporary files, but not to .git, .vscode or .reins`;
  return [
    `Sandbox: ${writable}. The network is ${sandbox.networkAccess ? 'on' : 'off'}. Credential files, and those that the user has denied, ${process.platform === 'darwin' ? 'cannot be read' : 'look empty'}.`,
    canAsk(approvalPolicy)
      ? 'Beyond the sandbox: use require_escalated, which asks the user.'
      : 'Beyond the sandbox: not possible in this mode. Say what you would do, and that the user can change the mode.',
    ...asksFirst,
  ];
}
