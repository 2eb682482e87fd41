import type { Config } from '../config/schema';
import { isEnvFile } from '../masking/env-file';
import { learnOwnTokens } from '../masking/own-tokens';
import { learnEnvironment, learnFiles, learnFolders } from '../masking/sources';
import { limits } from '../protocol/limits';
import { entryAt, existing, isWithin } from '../sandbox/paths';
import { foldersOf, type Profile } from '../sandbox/profile';
import { type Secrecy, secrecyOf, workspaceFolders } from '../sandbox/secrecy';
import { surveyDenied, surveyWorkspace } from '../sandbox/survey';
import type { ThreadSettings } from '../store/records';

export interface Guarded {
  readonly settings: Pick<ThreadSettings, 'cwd' | 'roots' | 'sandbox'>;
  readonly config: Config;
  warn?(message: string): void;
}

/** Keeps up with what has to be hidden, masked and kept read-only where a thread works. */
export class Guard {
  #secrecy: (Secrecy & { problem?: string }) | undefined;
  #guarded: string[] = [];
  #envFiles: string[] = [];

  constructor(private readonly scope: Guarded) {}

  /** As of the last survey. */
  get secrecy(): Secrecy {
    this.#secrecy ??= secrecyOf(this.scope.settings, this.scope.config);
    return this.#secrecy;
  }

  /** Learns the secrets that need no search. */
  glance(folders = workspaceFolders(this.scope.settings)): this {
    learnEnvironment(process.env, this.scope.config);
    learnOwnTokens();
    this.#warnOfSize([...learnFolders(folders), ...learnFiles(this.#envFiles)]);
    return this;
  }

  /** Takes in all that has happened to the files so far. */
  async survey(): Promise<Secrecy> {
    const { settings, config } = this.scope;
    const folders = workspaceFolders(settings);
    const [secrecy] = await Promise.all([
      surveyDenied(secrecyOf(settings, config), folders),
      this.findSecrets(folders),
    ]);
    this.#secrecy = secrecy;
    return secrecy;
  }

  /** The part of a survey that masking needs. */
  async findSecrets(folders = workspaceFolders(this.scope.settings)): Promise<void> {
    const { sandbox, cwd } = this.scope.settings;
    const { guarded, envFiles } = await surveyWorkspace([...folders, ...existing(foldersOf(sandbox, cwd))], isEnvFile);
    [this.#guarded, this.#envFiles] = [guarded, envFiles];
    this.glance(folders);
  }

  /** The profile for a command that starts now. Throws rather than leave a denied file in view. */
  async complete(profile: Profile | null): Promise<Profile | null> {
    if (!profile) return null;
    const secrecy = await this.survey();
    const problem = this.#secrecy?.problem;
    if (problem) throw new Error(`No command can run in the sandbox: ${problem}`);
    const guarded = this.#guarded.filter(
      (path) => profile.workspace.some((root) => isWithin(root, path)) && !entryAt(path)?.isSymbolicLink(),
    );
    if (guarded.length > limits.guardedPaths)
      this.scope.warn?.(
        `Only the ${limits.guardedPaths} topmost .git, .vscode and .reins folders are read-only to commands, and there are ${guarded.length}.`,
      );
    return { ...profile, ...secrecy, guarded: guarded.slice(0, limits.guardedPaths) };
  }

  #warnOfSize(paths: string[]): void {
    for (const path of paths)
      this.scope.warn?.(`${path} is over ${limits.envFileBytes} bytes, so its values are not masked.`);
  }
}
