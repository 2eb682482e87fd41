import { latestItem } from '../../client/timeline';
import type { ApprovalRequest, CommandApproval } from '../../protocol/methods';
import type { Decision } from '../../protocol/permissions';
import type { Choice } from './controls/menu';
import type { Offer } from './controls/requests';
import type { Session } from './session';
import { bold, dim } from './terminal/style';
import { exactName, exactText, paragraph, verbatim } from './terminal/text';
import { changeRows } from './timeline/item-rows';

function ruleChoices({ proposedExecpolicyAmendment: words }: CommandApproval['params']): Choice<Decision>[] {
  if (!words) return [];
  return (['project', 'user'] as const).map((scope) => ({
    label: `Always allow ${scope === 'project' ? 'in this project' : 'in all projects'}`,
    description: `Commands that start with: ${exactText(words.join(' '))}`,
    value: { acceptWithExecpolicyAmendment: { execpolicy_amendment: words, 'reins/scope': scope } },
  }));
}

/** All of what would be run or written is shown, however long it is. */
export function approvalOffer({ method, params }: ApprovalRequest, { thread, settings }: Session): Offer<Decision> {
  const { itemId, reason } = params;
  const reasonRows = (width: number) => (reason ? paragraph('  ', exactName(reason), width) : []);
  if (method === 'item/commandExecution/requestApproval')
    return {
      title: 'Run this command?',
      itemId,
      body: (width) => [
        ...reasonRows(width),
        ...(params.cwd === settings.cwd ? [] : verbatim(`  ${dim('In')} `, params.cwd, width)),
        ...verbatim(`  ${dim('$')} `, params.command, width, bold),
      ],
      choices: [
        { label: 'Allow once', value: 'accept' },
        { label: 'Deny', value: 'decline' },
        { label: 'Allow for this thread', value: 'acceptForSession' },
        ...ruleChoices(params),
      ],
    };
  const item = latestItem(thread.turns, itemId);
  if (item?.type !== 'fileChange') throw new Error('The change is not known, so it cannot be approved.');
  return {
    title: 'Apply this change?',
    itemId,
    *body(width) {
      yield* reasonRows(width);
      yield* changeRows(item, { width, cwd: settings.cwd }, true);
    },
    choices: [
      { label: 'Apply', value: 'accept' },
      { label: 'Reject', value: 'decline' },
      { label: 'Apply, and allow these files for this thread', value: 'acceptForSession' },
    ],
  };
}
