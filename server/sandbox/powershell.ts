// How a command is handed to Windows PowerShell. No text here holds a double quote, which Windows would have to escape.

/** A command line holds 32,767 characters, and the command is in base64. */
export const powerShellCommandBytes = 22_000;

const kernelCalls = [
  'IntPtr CreateJobObject(IntPtr attributes, IntPtr name)',
  'bool SetInformationJobObject(IntPtr job, int kind, int[] limits, int size)',
  'bool AssignProcessToJobObject(IntPtr job, IntPtr process)',
].map((call) => `[DllImport({0}kernel32.dll{0})] public static extern ${call};`);

export const declareJob = `Add-Type -IgnoreWarnings -Namespace Reins -Name Job -MemberDefinition ('${kernelCalls.join(' ')}' -f [char]34)`;

/**
 * Windows has no process groups. PowerShell joins a job that ends all its members when its one handle closes, which is
 * when PowerShell ends. Node sees to it that PowerShell ends with the server.
 */
const joinJob = [
  declareJob,
  '$job = [Reins.Job]::CreateJobObject([IntPtr]::Zero, [IntPtr]::Zero)',
  // JOBOBJECT_EXTENDED_LIMIT_INFORMATION, which is kind 9, with the flag KILL_ON_JOB_CLOSE.
  '$limits = [int[]]::new(36); $limits[4] = 0x2000; $size = if ([IntPtr]::Size -eq 8) { 144 } else { 112 }',
  '$isSet = [Reins.Job]::SetInformationJobObject($job, 9, $limits, $size)',
  // -1 stands for this process.
  "if (-not ($isSet -and [Reins.Job]::AssignProcessToJobObject($job, [IntPtr]::new(-1)))) { throw 'The command did not run, as Windows gave it no job object.' }",
].join('; ');

const settings = [
  "$ProgressPreference = 'SilentlyContinue'",
  '$OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)',
  // Otherwise files are read in the system's code page, and `>` writes UTF-16.
  ...['*-Content', 'Out-File'].map((name) => `$PSDefaultParameterValues['${name}:Encoding'] = 'utf8'`),
].join('; ');

/** PowerShell itself would make 1 of every failure. Version 5.1 also takes a redirected standard error for one. */
const exitAsLastCommand = [
  'if ($reinsSucceeded) { exit 0 }',
  'if ($LASTEXITCODE) { exit $LASTEXITCODE }',
  "if ($Error.Count -and $Error[0].FullyQualifiedErrorId -like 'NativeCommandError*') { exit 0 }",
  'exit 1',
].join('; ');

/** Not `-EncodedCommand`, with which 5.1 writes its errors as XML, and which leaves room for half as much. */
export function powerShellArguments(command: string, prepare = joinJob): string[] {
  const bytes = Buffer.from(command);
  if (bytes.length > powerShellCommandBytes)
    throw new Error(
      `The command is over Windows' limit of ${powerShellCommandBytes} bytes. Write a script with apply_patch, and run that.`,
    );
  const parse = [
    `$reinsText = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('${bytes.toString('base64')}'))`,
    // First by itself, so that our line cannot complete a command that was cut short.
    '$null = [scriptblock]::Create($reinsText)',
    "$reinsBlock = [scriptblock]::Create($reinsText + [char]10 + [char]10 + '$reinsSucceeded = $?')",
  ].join('; ');
  const script = [
    `try { ${settings}; & { $ErrorActionPreference = 'Stop'; ${prepare} }; ${parse} } catch { [Console]::Error.WriteLine($_.Exception.GetBaseException().Message); exit 1 }`,
    '$reinsSucceeded = $true',
    // Without Out-Default, `exit` would drop a table that is still being laid out.
    '. $reinsBlock | Out-Default',
    exitAsLastCommand,
  ].join('; ');
  // By default no script may run, and `npm` is one.
  return ['-NoProfile', '-NonInteractive', '-ExecutionPolicy', 'RemoteSigned', '-Command', script];
}
