// Runs inside the extension host, of desktop VS Code or of code-server.
const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const { existsSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { promisify } = require('node:util');
const vscode = require('vscode');

async function until(what, holds) {
  for (let tries = 0; !holds(); tries++) {
    assert.ok(tries < 600, `Still waiting for ${what}.`);
    await sleep(100);
  }
}

exports.run = async () => {
  const extension = vscode.extensions.getExtension('reins.reins');
  await extension.activate();
  const registered = await vscode.commands.getCommands();
  const declared = extension.packageJSON.contributes.commands.map(({ command }) => command);
  assert.deepEqual(
    declared.filter((command) => !registered.includes(command)),
    [],
  );

  await vscode.commands.executeCommand('reins.open');
  await until('the view to start the server', () => existsSync(join(process.env.REINS_HOME, 'threads.sqlite')));

  // A whole turn on the editor's own runtime, which on the desktop is Electron.
  const cwd = vscode.workspace.workspaceFolders[0].uri.fsPath;
  const turn = promisify(execFile)(
    process.execPath,
    [join(extension.extensionPath, 'dist', 'reins.js'), 'exec', '--sandbox', 'workspace-write', 'Greet'],
    { cwd, env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' } },
  );
  turn.child.stdin.end();
  assert.match((await turn).stdout, /Greeted/);
  assert.equal((await vscode.workspace.openTextDocument(join(cwd, 'greeting.txt'))).getText(), 'Hello\n');

  writeFileSync(join(cwd, 'passed'), '');
};
