import * as vscode from 'vscode';
import type { TextAttachment } from '../../server/client/attachments';
import { plainOutput } from '../../server/client/display';

const keptChars = 20_000;

/** No API reads what a terminal shows, so it goes through the clipboard, whose text is then put back. */
async function copiedBy(command: string): Promise<string> {
  const { clipboard } = vscode.env;
  const before = await clipboard.readText();
  if (before) await clipboard.writeText('');
  await vscode.commands.executeCommand(`workbench.action.terminal.${command}`);
  const text = await clipboard.readText();
  if (before || text) await clipboard.writeText(before);
  return text;
}

/** The last command of each terminal, with the end of its output. The editor gives that only as it is written. */
export class TerminalLog implements vscode.Disposable {
  readonly #runs = new WeakMap<vscode.Terminal, { command: string; output: string; exitCode?: number | undefined }>();
  readonly #subscription = vscode.Disposable.from(
    vscode.window.onDidStartTerminalShellExecution(async ({ terminal, execution }) => {
      const run = { command: execution.commandLine.value, output: '' };
      this.#runs.set(terminal, run);
      for await (const data of execution.read()) run.output = (run.output + data).slice(-keptChars);
    }),
    vscode.window.onDidEndTerminalShellExecution(({ terminal, exitCode }) => {
      const run = this.#runs.get(terminal);
      if (run) run.exitCode = exitCode;
    }),
  );

  async latest(): Promise<TextAttachment | undefined> {
    const run = vscode.window.activeTerminal && this.#runs.get(vscode.window.activeTerminal);
    const output = run && plainOutput(run.output).trimEnd();
    // A very quick command can be over before its output can be read, and one from before a reload was never seen.
    const text = output ? `$ ${run.command}\n${output}` : await copiedBy('copyLastCommandAndLastCommandOutput');
    return text.trim()
      ? { label: 'Terminal', text: text + (run?.exitCode ? `\n[exit ${run.exitCode}]` : '') }
      : undefined;
  }

  async selectionOrLatest(): Promise<TextAttachment | undefined> {
    const text = await copiedBy('copySelection');
    return text.trim() ? { label: 'Terminal selection', text } : this.latest();
  }

  dispose(): void {
    this.#subscription.dispose();
  }
}
