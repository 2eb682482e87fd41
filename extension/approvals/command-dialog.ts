import * as vscode from 'vscode';
import { revealInvisible } from '../../server/client/display';
import type { CommandApproval } from '../../server/protocol/methods';
import type { Decision } from '../../server/protocol/permissions';

interface Button extends vscode.MessageItem {
  decision?: Decision | 'always';
}

const later: Button = { title: 'Decide Later' };
const close: Button = { title: 'Close', isCloseAffordance: true };
const deny: Button = { title: 'Deny', decision: 'decline' };
const allow: Button[] = [
  { title: 'Allow Once', decision: 'accept' },
  { title: 'Allow for This Thread', decision: 'acceptForSession' },
];

const always: Button = { title: 'Always Allow…', decision: 'always' };

/** A native dialog does not scroll, and would push its buttons off the screen. */
const mostShown = { lines: 20, characters: 1500 };

/** Returns nothing if the user dismisses the dialog. */
export async function askAboutCommand(
  { command, cwd, reason, proposedExecpolicyAmendment: rule }: CommandApproval['params'],
  platform: string,
): Promise<Button['decision']> {
  const whole = revealInvisible(command);
  const shown = whole.split('\n', mostShown.lines).join('\n').slice(0, mostShown.characters);
  const rest =
    shown === whole
      ? ''
      : `\n… and ${whole.length - shown.length} more characters. Choose "${later.title}" to read it all in the chat.`;
  const oneLine = (text: string) => revealInvisible(text).replace(/\s+/g, ' ').slice(0, 500);
  const detail = `${shown}${rest}\n\nDirectory: ${oneLine(cwd)}${reason ? `\nReason: ${oneLine(reason)}` : ''}`;

  // The first button has the focus, so it is harmless, and so is the one that a single further key reaches.
  // That is the last on Linux, by Tab, and elsewhere the second: by Tab on Windows, and by Cmd+D on macOS.
  const allowing = rule ? [...allow, always] : allow;
  const buttons = /linux/i.test(platform) ? [later, ...allowing, deny] : [later, deny, ...allowing];
  const choice = await vscode.window.showWarningMessage(
    'Reins wants to run a command',
    { modal: true, detail },
    ...buttons,
    close,
  );
  return choice?.decision;
}

/** Shows the rule that would be saved, and asks how far it should hold. */
export async function askAboutRule(words: string[]): Promise<Decision | undefined> {
  const choices = [
    { label: 'In This Project', scope: 'project' as const },
    { label: 'In All Projects', scope: 'user' as const },
  ];
  const choice = await vscode.window.showQuickPick(choices, {
    title: 'Always Allow: the rule is saved in config.toml',
    // As the dialog closes, the chat may take the keyboard back a moment after this has opened.
    ignoreFocusOut: true,
    placeHolder: `Commands that start with: ${revealInvisible(words.join(' '))}`,
  });
  return choice && { acceptWithExecpolicyAmendment: { execpolicy_amendment: words, 'reins/scope': choice.scope } };
}
