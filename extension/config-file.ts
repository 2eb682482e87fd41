import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { AppServer } from './app-server';

const template = `# Reins reads this file again whenever you save it.

# With OpenAI, enter your API key in the sidebar, or set OPENAI_API_KEY.
# model = "gpt-5.5"
# model_reasoning_effort = "medium"

# With a local server on its usual port, no key is needed.
# model_provider = "ollama"  # or "lmstudio", "llamacpp", "vllm"
# model = "gpt-oss:20b"

# With any other server of the Responses or the Chat Completions API:
# model_provider = "mine"
# model = "the-model-name"
#
# [model_providers.mine]
# base_url = "http://127.0.0.1:8080/v1"
# wire_api = "chat"       # or "responses"
# env_key = "MY_API_KEY"  # leave this out if the server needs no key
`;

const configUri = (home: string) => vscode.Uri.file(join(home, 'config.toml'));

export const isConfigFile = (home: string | undefined, uri: vscode.Uri) =>
  home !== undefined && uri.fsPath === configUri(home).fsPath;

export async function openConfig({ home, state, isRemote }: AppServer): Promise<void> {
  if (!home) throw new Error('Open the Reins view first: its server knows where config.toml is.');
  const uri = configUri(home);
  if (isRemote && !existsSync(home)) throw new Error(`config.toml is on the server's machine, in ${home}.`);
  const text = state.type === 'ready' && state.isForeign ? '' : template;
  if (!existsSync(uri.fsPath)) writeFileSync(uri.fsPath, text, { flag: 'wx', mode: 0o600 });
  await vscode.window.showTextDocument(uri, { preview: false });
}
