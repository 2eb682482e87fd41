// What an editor says of each key. It stands apart from the schema, so that the server does not load it to start.
import type { Config } from './schema';

/** Every dotted path to a key, with `*` for a name of the user's choosing. */
type Keys<Value> = Value extends (infer Entry)[]
  ? Keys<Entry>
  : Value extends object
    ? string extends keyof Value
      ? `*.${Keys<Value[string & keyof Value]>}`
      : { [Key in keyof Value & string]-?: Key | `${Key}.${Keys<NonNullable<Value[Key]>>}` }[keyof Value & string]
    : never;

const under = <Prefix extends string, Texts extends Record<string, string>>(prefix: Prefix, texts: Texts) =>
  Object.fromEntries(Object.entries(texts).map(([key, text]) => [`${prefix}.${key}`, text])) as {
    [Key in keyof Texts & string as `${Prefix}.${Key}`]: string;
  };

const rules = {
  allow: 'Commands that run in the sandbox without a question. Each rule is the first words of a command.',
  allow_unsandboxed: 'Commands that run without a question, even when the model asks to leave the sandbox.',
  deny: 'Commands that are refused in every mode.',
};

const headers = {
  http_headers: 'Headers to add to each request.',
  env_http_headers: 'Headers to add to each request, each with the name of the variable that holds its value.',
};

/** The type checker asks for a description of each key that the schema gains. */
export const descriptions: Record<Keys<Config>, string> & Record<string, string> = {
  model: 'The model that new threads use.',
  model_provider:
    'Who serves the model: `openai`, `openrouter`, `ollama`, `lmstudio`, `llamacpp`, `vllm`, or one of your `model_providers`.',
  model_reasoning_effort: 'How hard the model thinks, such as `low`, `medium` or `high`.',
  model_reasoning_summary: 'How much of its reasoning the model shows.',
  model_context_window: "The model's context window in tokens, for a provider that does not say.",
  model_auto_compact_token_limit: 'The number of tokens at which a thread is compacted.',
  review_model: "The model for reviews. By default it is the thread's.",
  web_search: "The provider's web search. `cached` uses its index, and `live` the web.",
  developer_instructions: 'Text to add to the system prompt.',
  openai_base_url: 'Another address for the built-in `openai` provider.',
  chatgpt_issuer: 'The OpenID issuer for Sign in with ChatGPT.',
  cli_auth_credentials_store: "Where keys and tokens are kept: the system's keychain, a file, or only in memory.",
  profile: 'Adds the layer `NAME.config.toml`, from beside your own `config.toml`.',
  approval_policy:
    'When Reins asks: `untrusted` before each edit and each command that is not a plain read, `on-request` to go beyond the sandbox, or `never`.',
  sandbox_mode: 'Where commands and edits may write: nowhere, in the workspace, or anywhere that you can.',
  default_permissions: '`:read-only`, `:workspace` or `:danger-full-access`, in place of `sandbox_mode`.',
  project_doc_max_bytes: 'How many bytes of `AGENTS.md` files the model is given in all.',
  project_doc_fallback_filenames: 'Files to read in a folder that has no `AGENTS.md`.',
  thread_unload_delay_secs: 'How many seconds an idle thread that no client follows stays in memory.',

  model_providers: 'Servers of models, each in a table under an id of your choosing.',
  ...under('model_providers.*', {
    ...headers,
    name: 'What to call the provider.',
    base_url: 'The address of its API, such as `http://127.0.0.1:8080/v1`.',
    wire_api: 'The API that it speaks: Responses, which is the default, or Chat Completions.',
    env_key: 'The environment variable that holds its key. Without this, no key is needed.',
    requires_openai_auth: "Sends OpenAI's credentials, as for a gateway.",
    experimental_bearer_token: 'A key, written in this file. `env_key` is safer.',
    query_params: 'Parameters to add to the address of each request.',
    request_max_retries: 'How often a failed request is tried again: 10 times by default.',
    stream_max_retries: 'How often a cut reply is tried again: 10 times by default.',
    stream_idle_timeout_ms: 'How many milliseconds a reply may be silent: five minutes by default.',
  }),

  mcp_servers: 'MCP servers, each in a table under a name of your choosing. They run outside the sandbox.',
  ...under('mcp_servers.*', {
    ...headers,
    enabled: 'Set it to `false` to turn the server off.',
    command: 'The program of a server over stdio.',
    args: "The program's arguments.",
    cwd: 'The folder in which the program starts.',
    env: 'Environment variables to set for the program.',
    env_vars: 'Environment variables to pass on to the program.',
    'env_vars.name': 'The name of the variable.',
    url: 'The address of a server over streamable HTTP.',
    bearer_token_env_var: 'The environment variable that holds its token. Without this, OAuth is used.',
    scopes: 'The OAuth scopes to ask for.',
    required: 'Whether `reins exec` waits for it to start, and fails without it.',
    startup_timeout_sec: 'How many seconds it may take to start: 30 by default.',
    tool_timeout_sec: 'How many seconds a call may go without progress: 60 by default.',
    enabled_tools: 'The only tools to offer the model.',
    disabled_tools: 'Tools to keep from the model.',
    default_tools_approval_mode: 'Whether a call needs your leave. `prompt` always asks, and `approve` never does.',
    tools: 'Settings for single tools, each in a table under its name.',
    'tools.*.approval_mode': 'Whether this tool needs your leave. `prompt` always asks, and `approve` never does.',
  }),

  deny_read:
    'Files that the agent may not read, as globs: absolute, from `~`, or from the workspace. The lists of all layers add up.',
  deny_read_exempt: 'Credential stores to take off the default deny list, such as `~/.npmrc`.',
  'projects.*.deny_read': 'Files that the agent may not read in this project.',
  rules: 'Commands to allow or refuse. The rules of all layers add up.',
  ...under('rules', rules),
  projects: "Settings for single projects, each in a table under its folder's path.",
  'projects.*.trust_level': "Whether the folder's `.reins/config.toml` counts. It can start programs.",
  'projects.*.rules': 'Commands to allow or refuse in this project.',
  ...under('projects.*.rules', rules),

  skills: 'Settings for skills.',
  'skills.config': 'Turns a skill on or off, by its name or its path.',
  ...under('skills.config', {
    name: "The skill's name.",
    path: "The skill's path.",
    enabled: 'Whether the model is told of the skill.',
  }),

  sandbox_workspace_write: 'What the `workspace-write` sandbox allows.',
  ...under('sandbox_workspace_write', {
    writable_roots: 'More folders in which commands may write.',
    network_access: 'Lets commands use the network.',
    exclude_slash_tmp: 'Keeps commands from writing in `/tmp`.',
    exclude_tmpdir_env_var: 'Keeps commands from writing in `$TMPDIR`.',
  }),

  shell_environment_policy: 'The environment variables that commands get.',
  ...under('shell_environment_policy', {
    inherit: 'Which of your variables to start from.',
    ignore_default_excludes: 'Lets through the variables that look like secrets.',
    exclude: 'Variables to leave out, as patterns with `*`.',
    include_only: 'The only variables to keep, as patterns with `*`.',
    set: 'Variables to set.',
  }),
  'approval_policy.granular': 'Approvals by kind.',
};
