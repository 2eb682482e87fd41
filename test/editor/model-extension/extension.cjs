// Gives the editor one language model, whose answer depends on the last thing that it was told.
const vscode = require('vscode');

const model = {
  id: 'parrot',
  name: 'Parrot',
  family: 'parrot',
  version: '1',
  maxInputTokens: 64_000,
  maxOutputTokens: 1000,
  capabilities: { toolCalling: true },
};

async function respond(_model, messages, { tools }, progress, token) {
  const say = (text) => progress.report(new vscode.LanguageModelTextPart(text));
  const last = messages.at(-1).content.at(-1);
  if (last instanceof vscode.LanguageModelToolResultPart) return say(`${last.callId} gave: ${last.content[0].value}`);
  if (last.value === 'Refuse') throw vscode.LanguageModelError.NoPermissions('No.');
  if (last.value === 'Hang') {
    say('Hanging');
    return new Promise((resolve) => token.onCancellationRequested(resolve));
  }
  const { name } = tools.find((tool) => tool.inputSchema.properties.cmd);
  progress.report(new vscode.LanguageModelToolCallPart('first', name, { cmd: last.value }));
}

exports.activate = () => {
  vscode.lm.registerLanguageModelChatProvider('scripted', {
    provideLanguageModelChatInformation: () => [model],
    provideLanguageModelChatResponse: respond,
    provideTokenCount: async () => 1,
  });
};
