import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import * as vscode from 'vscode';

/** The page can load only our own script, styles and font, and pasted images: no frame, no connection, nothing inline. */
export function pageHtml(webview: vscode.Webview, assets: vscode.Uri): string {
  const nonce = randomUUID();
  const asset = (name: string) => `${webview.asWebviewUri(assets)}/${name}`;
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    'img-src data:',
    `font-src ${webview.cspSource}`,
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');
  // Each file is a round trip through the editor, so all are asked for at once.
  const names: string[] = JSON.parse(readFileSync(vscode.Uri.joinPath(assets, 'preloads.json').fsPath, 'utf8'));
  const preloads = names.map((name) =>
    name.endsWith('.js')
      ? `<link rel="modulepreload" nonce="${nonce}" href="${asset(name)}">`
      : `<link rel="preload" as="font" crossorigin href="${asset(name)}">`,
  );
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Reins</title>
    <link rel="stylesheet" href="${asset('main.css')}">
    ${preloads.join('')}
  </head>
  <body>
    <div id="app"></div>
    <script type="module" nonce="${nonce}" src="${asset('main.js')}"></script>
  </body>
</html>`;
}
