import { basename } from 'node:path';
import { findTrustedProgram, isExecutable } from './paths';
import { powerShellArguments } from './powershell';
import type { Launch } from './process';

const windows = process.platform === 'win32';

/** Always bash where there is one, whatever the user's own shell: it is what models write, and what the gate parses. */
const shell = windows
  ? `${process.env.SystemRoot}\\System32\\WindowsPowerShell\\v1.0\\powershell.exe`
  : (['/bin/bash'].find(isExecutable) ?? findTrustedProgram('bash', []) ?? '/bin/sh');

const shellNotes: Record<string, string> = {
  darwin: 'bash 3.2 with BSD tools, not GNU',
  win32: 'Windows PowerShell 5.1, not bash: it has no && or ||, no heredocs, and no grep or sed',
};

/** For the model, which otherwise writes for Linux. */
export const shellDescription = shellNotes[process.platform] ?? basename(shell);

export function shellArguments(command: string): string[] {
  // Without --norc, bash may take us for a remote login and read .bashrc.
  if (!windows) return shell.endsWith('bash') ? [shell, '--norc', '-c', command] : [shell, '-c', command];
  return [shell, ...powerShellArguments(command)];
}

/** Descriptor 3 closes when the server dies, however it dies. A watcher then ends the command's process group. */
const watchdog = '( (read _ <&3; kill -9 0) & ) >/dev/null 2>&1; exec "$@" 3<&-';

export const watched = (argv: string[]) => ['/bin/sh', '-c', watchdog, 'sh', ...argv];

export const unconfined = (argv: string[]): Launch => ({ argv: windows ? argv : watched(argv) });

/**
 * Runs a command on a terminal of its own, through `script`. The terminal is then made inside the sandbox, and no
 * descriptor of it is in this process, from where it could leak into other commands.
 */
export function terminalArguments(command: string): string[] {
  const program = process.platform === 'linux' && ['/usr/bin/script', '/bin/script'].find(isExecutable);
  if (!program)
    throw new Error('A terminal needs Linux and the program `script` from util-linux. Run the command without tty.');
  return ['/usr/bin/env', `SHELL=${shell}`, program, '-qefc', `stty rows 40 cols 120; ${command}`, '/dev/null'];
}
