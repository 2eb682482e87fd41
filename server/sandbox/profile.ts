import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { resolveUserPath } from '../config/home';
import type { SandboxPolicy } from '../protocol/permissions';
import { existing } from './paths';
import type { Secrecy } from './secrecy';

/** What an action may touch. All paths have their links resolved. */
export interface Profile extends Secrecy {
  /** The user's projects: writable, apart from the protected names. */
  workspace: string[];
  /** Writable directories for temporary files. */
  scratch: string[];
  /** The protected names in the workspace's subfolders. */
  guarded?: string[];
  network: boolean;
}

/** Git and the editor run what these hold, outside any sandbox, and the last one configures Reins. */
export const protectedNames = ['.git', '.vscode', '.reins'];

/** The working directory and the writable roots, as they are named. */
export const foldersOf = (policy: SandboxPolicy, cwd: string) => [
  cwd,
  ...(policy.type === 'workspaceWrite' ? policy.writableRoots.map((root) => resolveUserPath(cwd, root)) : []),
];

/** Null where the user has chosen to have no sandbox of ours. */
export function profileOf(policy: SandboxPolicy, cwd: string, secrecy: Secrecy): Profile | null {
  if (policy.type === 'dangerFullAccess' || policy.type === 'externalSandbox') return null;
  if (policy.type === 'readOnly') return { workspace: [], scratch: [], ...secrecy, network: policy.networkAccess };
  return {
    workspace: existing(foldersOf(policy, cwd)),
    scratch: existing([
      ...(policy.excludeSlashTmp || process.platform === 'win32' ? [] : ['/tmp']),
      ...(policy.excludeTmpdirEnvVar || tmpdir() === '/tmp' ? [] : [tmpdir()]),
    ]),
    ...secrecy,
    network: policy.networkAccess,
  };
}

export const protectedPaths = ({ workspace }: Profile) =>
  workspace.flatMap((root) => protectedNames.map((name) => join(root, name)));
