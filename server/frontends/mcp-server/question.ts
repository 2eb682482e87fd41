// An approval, as a form that the host shows its user.
import { counted } from '../../client/change-words';
import { revealInvisible } from '../../client/display';
import { describeChange, signedLines } from '../../client/item-words';
import type { FileChange } from '../../protocol/items';
import type { ApprovalRequest } from '../../protocol/methods';

/** A name with a line break in it could pass for more of the question. */
const oneLine = (text: string) => revealInvisible(text).replaceAll('\n', '\\n');

/** All that would run or change. The length comes first, in case the host shows only the start. */
export function questionOf({ method, params }: ApprovalRequest, changes: FileChange[], cwd: string): string {
  const isCommand = method === 'item/commandExecution/requestApproval';
  const body = isCommand
    ? revealInvisible(params.command)
    : changes
        .map((change) => {
          const lines = signedLines({ ...change, diff: revealInvisible(change.diff) });
          return `${oneLine(describeChange(change, cwd))}\n${lines.replace(/\n$/, '')}`;
        })
        .join('\n\n');
  const wish = isCommand ? 'run this' : `make ${counted(changes.length, 'change')}`;
  const length = counted(body.split('\n').length, 'line');
  const heading = `Reins asks to ${wish} in ${isCommand ? params.cwd : cwd} (${length} below). ${params.reason ?? ''}`;
  return `${oneLine(heading.trim())}\n\n${body}`;
}

/** A host that accepts forms by itself, with their defaults, has not said yes. */
export const formOf = (message: string) => ({
  mode: 'form' as const,
  message,
  requestedSchema: {
    type: 'object' as const,
    properties: { allow: { type: 'boolean' as const, title: 'Allow this once', default: false } },
    required: ['allow'],
  },
});

export function isYes(answer: unknown): boolean {
  const { action, content } = (answer ?? {}) as { action?: unknown; content?: { allow?: unknown } | null };
  return action === 'accept' && content?.allow === true;
}
