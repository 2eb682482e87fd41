import type { Config } from '../config/schema';
import type { Setting } from '../masking/secret-values';

const secretName = /KEY|SECRET|TOKEN|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|(?:^|_)(?:PASS|PAT|AUTH|DSN)$|_PWD$/i;
/** The key of `reins exec`, which no setting passes on. */
const runKey = /^(?:REINS|CODEX)_API_KEY$/i;
const gitSetting = /^GIT_CONFIG_(?:COUNT|KEY_\d+|VALUE_\d+)$/;
const urlWithPassword = /^[a-z][\w+.-]*:\/\/[^/@:]*:[^/@]+@/i;
/** They describe how the server was started, and would confuse the programs that a command starts. */
const editorVariable = /^(?:ELECTRON_|VSCODE_)|^(?:PWD|OLDPWD|SHLVL|_|REINS_TASK_DIR)$/;
const coreVariable =
  /^(?:PATH|PATHEXT|HOME|USER|LOGNAME|USERNAME|USERPROFILE|SHELL|LANG|LC_\w+|TMPDIR|TEMP|TMP|SYSTEMROOT|(?:LOCAL)?APPDATA|COMSPEC)$/i;

/** Nobody is there to page, edit or type a password. */
const unattended = {
  TERM: 'dumb',
  NO_COLOR: '1',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
};

/** The variables that a command gets. Secrets are withheld in every mode, unless `[shell_environment_policy]` says otherwise. */
export function commandEnvironment(inherited: NodeJS.ProcessEnv, config: Config): NodeJS.ProcessEnv {
  const {
    inherit = 'all',
    ignore_default_excludes,
    exclude,
    include_only,
    set,
  } = config.shell_environment_policy ?? {};
  const named = credentialVariables(config);
  // Git fails unless its numbered variables are all there or all gone.
  const gitSettings = Object.entries(inherited).filter(([name]) => gitSetting.test(name));
  const gitHoldsSecret = gitSettings.some(([, value = '']) => /extraheader|credential|:\/\/[^/]*@/i.test(value));
  const isSecret = (name: string, value = '') =>
    gitSetting.test(name)
      ? gitHoldsSecret
      : secretName.test(name) || urlWithPassword.test(value) || named.includes(name);
  const [excluded, included] = [matcher(exclude), matcher(include_only)];

  const kept = Object.entries(inherited).filter(
    ([name, value]) =>
      (inherit === 'all' || (inherit === 'core' && coreVariable.test(name))) &&
      !editorVariable.test(name) &&
      !runKey.test(name) &&
      (ignore_default_excludes || !isSecret(name, value)) &&
      !excluded?.test(name) &&
      (included?.test(name) ?? true),
  );
  return { ...Object.fromEntries(kept), ...unattended, ...set };
}

function credentialVariables(config: Config) {
  const providerVariables = Object.values(config.model_providers ?? {}).flatMap((provider) => [
    provider.env_key,
    ...Object.values(provider.env_http_headers ?? {}),
  ]);
  const serverVariables = Object.values(config.mcp_servers ?? {}).flatMap((server) => [
    server.bearer_token_env_var,
    ...Object.values(server.env_http_headers ?? {}),
  ]);
  return [...providerVariables, ...serverVariables];
}

/** The variables whose values may need masking, should they turn up some other way. */
export function secretVariables(inherited: NodeJS.ProcessEnv, config: Config): Setting[] {
  const named = credentialVariables(config);
  const excluded = matcher(config.shell_environment_policy?.exclude);
  return Object.entries(inherited).flatMap(([name, value = '']) => {
    if (!gitSetting.test(name)) return { name, value, isSecret: named.includes(name) || excluded?.test(name) === true };
    const header = /^authorization: *(.*)/i.exec(value)?.[1];
    return name.includes('VALUE') ? { name, value: header ?? value, isSecret: header !== undefined } : [];
  });
}

/** Patterns may use `*` and `?`, and ignore case. */
function matcher(patterns: string[] = []): RegExp | undefined {
  const sources = patterns.map((pattern) =>
    pattern
      .replace(/[^\w*?]/g, '\\$&')
      .replaceAll('*', '.*')
      .replaceAll('?', '.'),
  );
  return sources.length > 0 ? new RegExp(`^(?:${sources.join('|')})$`, 'i') : undefined;
}

/** No more than a program needs in order to run. */
export const coreEnvironment = (inherited: NodeJS.ProcessEnv) =>
  Object.fromEntries(Object.entries(inherited).filter(([name]) => coreVariable.test(name)));
