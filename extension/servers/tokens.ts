import * as vscode from 'vscode';

/** A token is only ever sent to the address that it was entered for. */
const keyOf = (address: string) => `token for ${address.replace(/\/$/, '')}`;

export const tokenFor = (secrets: vscode.SecretStorage, address: string) => secrets.get(keyOf(address));

/** Returns whether the user has changed it. */
export async function askForToken(secrets: vscode.SecretStorage, address: string): Promise<boolean> {
  const entered = await vscode.window.showInputBox({
    title: `Token for ${address}`,
    prompt: 'Leave it empty to forget the token.',
    placeHolder: "By default, it is in the file server-token in the server's home",
    password: true,
    ignoreFocusOut: true,
    validateInput: (text) => (/^[!-~]*$/.test(text.trim()) ? undefined : 'A token is one word of printable ASCII.'),
  });
  if (entered === undefined) return false;
  await (entered.trim() ? secrets.store(keyOf(address), entered.trim()) : secrets.delete(keyOf(address)));
  return true;
}
