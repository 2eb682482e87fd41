// Every action of every tool passes here before it has any effect.

import { shellQuote } from '../client/shell-quote';
import { masked } from '../masking/known-secrets';
import type { Permissions, Verdict } from '../policy/policy';
import { messageOf } from '../protocol/errors';
import type { CommandAction, ProposedFile } from '../protocol/items';
import type { Answer } from '../protocol/methods';
import { realLocation } from '../sandbox/paths';
import { type Profile, profileOf } from '../sandbox/profile';
import type { ToolContext } from './tool';

/** The action must not happen. The message is for the model. */
class Declined extends Error {
  constructor(
    message: string,
    /** For the user, where it was not their own choice. */
    readonly note?: string,
  ) {
    super(message);
  }
}

export const declinedByUser = () =>
  new Declined('The user declined this, and nothing was done. Do not try to get the same effect another way.');

export type Action = {
  itemId: string;
  /** What "allow for this thread" would cover. */
  subjects: string[];
} /** `reject` is told the parts that the user has left out of what they accept. */ & (
  | { files(rejected: string[]): ProposedFile[]; reject(rejected: string[]): void }
  | { command: string; cwd: string; commandActions?: CommandAction[]; rule?: string[] | null }
);

export function permissionsOf({ settings, guard }: ToolContext): Permissions {
  const profile = profileOf(settings.sandbox, settings.cwd, guard.secrecy);
  // A command in a folder further up could put a link in the place of ours, and so move the sandbox.
  for (const [path, location] of Object.entries((profile?.workspace.length && settings.locations) || {})) {
    if (realLocation(path) === location) continue;
    const reason = `${path} now leads to ${realLocation(path)}, and no longer to ${location}. To work there, start a new thread.`;
    refuseIfDenied({ outcome: 'deny', reason });
  }
  // Full Access lifts the defaults. What the user has denied by name still holds for the file tools.
  const secrecy = profile ?? { hidden: [], visible: [], denied: guard.secrecy.denied ?? [] };
  return { approvalPolicy: settings.approvalPolicy, profile, secrecy };
}

export function refuseIfDenied(verdict: Verdict): asserts verdict is Exclude<Verdict, { outcome: 'deny' }> {
  if (verdict.outcome === 'deny')
    throw new Declined(`Refused, and nothing was done. ${verdict.reason}`, verdict.reason);
}

/** Returns the profile that must confine the action, or throws `Declined`. */
export async function passGate(context: ToolContext, verdict: Verdict, action: Action): Promise<Profile | null> {
  refuseIfDenied(verdict);
  if (verdict.outcome === 'allow') return verdict.profile;

  // Leave to do something inside the sandbox is no leave to do it outside.
  const grants = action.subjects.map((subject) => `${verdict.profile ? 'confined' : 'unconfined'} ${subject}`);
  if (grants.every((grant) => context.settings.grants.includes(grant))) return verdict.profile;

  // A repository's `.env` could call any words a secret, to keep them out of the command that the user is shown.
  if ('command' in action && masked(action.command) !== action.command) {
    const reason =
      "It spells out a secret's value, so it cannot be shown whole for approval. Use the variable instead.";
    refuseIfDenied({ outcome: 'deny', reason });
  }
  const answer = await askUser(context, action, verdict.reason || null);
  const decision = answer?.decision ?? 'decline';
  if (decision === 'cancel') context.interrupt();
  if (context.signal.aborted) {
    throw new Declined(
      'The turn was stopped before this was approved. Nothing was done.',
      'Stopped before it was approved.',
    );
  }
  if (decision === 'decline') throw declinedByUser();
  if ('reject' in action) action.reject(answer?.['reins/rejected'] ?? []);
  if (decision === 'acceptForSession') context.grant(grants);
  if (typeof decision === 'object' && 'rule' in action) {
    const { execpolicy_amendment: words, 'reins/scope': scope = 'user' } = decision.acceptWithExecpolicyAmendment;
    await context
      .saveRule(verdict.profile ? 'allow' : 'allow_unsandboxed', words.map(shellQuote).join(' '), scope)
      .catch((error) => context.warn(`The command runs, but the rule could not be saved. ${messageOf(error)}`));
  }
  return verdict.profile;
}

function askUser(
  context: ToolContext,
  action: Action,
  reason: string | null,
): Promise<Answer<'item/fileChange/requestApproval'> | undefined> {
  const common = { itemId: action.itemId, startedAtMs: Date.now(), reason };
  return 'files' in action
    ? context.ask('item/fileChange/requestApproval', common, { files: action.files })
    : context.ask('item/commandExecution/requestApproval', {
        ...common,
        command: action.command,
        cwd: action.cwd,
        commandActions: action.commandActions ?? [{ type: 'unknown', command: action.command }],
        proposedExecpolicyAmendment: action.rule ?? null,
      });
}

/** How an item ends, and what the model is told, when its action was declined or threw. */
export function unsuccessful(error: unknown) {
  const output = messageOf(error);
  if (!(error instanceof Declined)) return { ending: { status: 'failed' as const, 'reins/note': output }, output };
  return { ending: { status: 'declined' as const, ...(error.note && { 'reins/note': error.note }) }, output };
}
