import * as z from 'zod/mini';
import {
  inThread,
  inTurn,
  jsonObject,
  maybeFlag,
  maybeText,
  nothing,
  paging,
  request,
  text,
  textOrNull,
} from '../define';
import { ProposedFile, UserInput } from '../items';
import { ApprovalPolicy, PermissionProfileId, SandboxPolicy } from '../permissions';
import { Turn } from '../threads';

const message = () => ({
  ...inThread,
  input: z.array(UserInput).check(z.minLength(1)),
  clientUserMessageId: maybeText,
});

const collaborationMode = () => z.enum(['plan', 'default']);

const settings = () => ({
  cwd: maybeText,
  model: maybeText,
  modelProvider: maybeText,
  effort: maybeText,
  summary: maybeText,
  approvalPolicy: z.nullish(ApprovalPolicy),
  sandboxPolicy: z.nullish(SandboxPolicy),
  permissions: z.nullish(PermissionProfileId),
  collaborationMode: z.nullish(
    z.object({
      mode: collaborationMode(),
      settings: z.nullish(z.object({ model: maybeText, reasoning_effort: maybeText })),
    }),
  ),
});

export const turnRequests = {
  'thread/settings/update': request(
    "Changes a thread's settings, as the overrides of `turn/start` do.",
    () => ({ ...inThread, ...settings() }),
    nothing,
  ),
  'collaborationMode/list': request('Plan mode, and the usual one.', nothing, () => ({
    data: z.array(z.object({ name: text, mode: collaborationMode(), model: z.null() })),
  })),
  'turn/start': request(
    'Sends a message, which is saved before the response. During a turn it steers that turn. The overrides hold for later turns too, but `outputSchema` does not. In `plan` mode the thread only reads. `reins/roots` are the other folders of the workspace. With `reins/once`, the overrides hold for this turn alone and are not stored, and a running turn is not steered.',
    () => ({
      ...message(),
      ...settings(),
      outputSchema: z.nullish(jsonObject),
      'reins/roots': z.nullish(z.array(text)),
      'reins/once': maybeFlag,
    }),
    () => ({ turn: Turn }),
  ),
  'turn/steer': request(
    'Adds a message to the running turn, and fails if that is not the expected one.',
    () => ({ ...message(), expectedTurnId: text }),
    () => ({ turnId: text }),
  ),
  'turn/interrupt': request("Stops a turn, and all of the thread's commands.", () => inTurn, nothing),
  'review/start': request(
    'Reviews changes, read-only and with a fresh context. The `exitedReviewMode` item carries the findings.',
    () => {
      const revision = text.check(z.regex(/^[^\s'-][^\s']*$/, 'expected a git revision'));
      const target = z.discriminatedUnion('type', [
        z.object({ type: z.literal('uncommittedChanges') }),
        z.object({ type: z.literal('baseBranch'), branch: revision }),
        z.object({ type: z.literal('commit'), sha: revision }),
        z.object({ type: z.literal('custom'), instructions: text.check(z.trim(), z.minLength(1)) }),
      ]);
      return { ...inThread, target, delivery: z.nullish(z.literal('inline')) };
    },
    () => ({ turn: Turn, reviewThreadId: text }),
  ),
  'thread/compact/start': request(
    'Replaces what the model is sent with a summary, in a turn of its own.',
    () => inThread,
    nothing,
  ),
  'thread/shellCommand': request(
    "Runs the user's own command, outside the sandbox, in a turn of its own. The model is told the result.",
    () => ({
      ...inThread,
      command: text.check(z.trim(), z.minLength(1)),
      timeoutMs: z.nullish(z.int().check(z.minimum(0))),
    }),
    nothing,
  ),
  'reins/thread/planning/set': request(
    'Turns Plan mode on or off from the next action on.',
    () => ({ ...inThread, isPlanning: z.boolean() }),
    nothing,
  ),
  'reins/thread/timeline': request(
    'A snapshot of the latest items, in their turns. `earlier` is the cursor of those before, whose last turn may be the first of these.',
    () => ({ ...inThread, ...paging }),
    () => ({ turns: z.array(Turn), earlier: textOrNull }),
  ),
  'reins/command/stop': request(
    "Stops a command that runs in the background, or all of the thread's.",
    () => ({ ...inThread, processId: maybeText }),
    () => ({ stopped: z.number() }),
  ),
  'reins/fileChange/read': request(
    'The whole text of each file in a change that waits for approval, without the parts in `rejected`.',
    () => ({ ...inThread, itemId: text, rejected: z.nullish(z.array(text)) }),
    () => ({ files: z.array(ProposedFile) }),
  ),
};
