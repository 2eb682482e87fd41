import { pathToFileURL } from 'node:url';
import { type Connection, type Diagnostic, TextDocuments } from 'vscode-languageserver';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { isConfigPath } from '../../client/language';
import { reinsHome } from '../../config/home';
import { messageOf } from '../../protocol/errors';
import { checkConfigText } from './config-check';
import { pathOf, savedText } from './files';
import type { Findings, Placed } from './findings';

/** The editor's folders and open files, and the diagnostics that it has been given. */
export class Project {
  roots: string[] = [];
  readonly documents = new TextDocuments(TextDocument);
  /** By path. */
  readonly #published = new Map<string, { uri: string; json: string }>();

  constructor(
    private readonly connection: Connection,
    private readonly findings: Findings,
  ) {
    const publish = ({ document }: { document: TextDocument }) => this.#publish(pathOf(document.uri));
    this.documents.onDidChangeContent(publish);
    this.documents.onDidClose(publish);
    // A review may have been run elsewhere meanwhile.
    this.documents.onDidOpen(() => this.refresh());
    this.documents.onDidSave(() => this.refresh());
    this.documents.listen(connection);
  }

  /** The open document, if it is one of Reins's configuration files. */
  config(uri: string): TextDocument | undefined {
    return isConfigPath(pathOf(uri) ?? '', reinsHome()) ? this.documents.get(uri) : undefined;
  }

  findingsIn(uri: string): Placed[] {
    const path = pathOf(uri);
    if (!path || !this.findings.files.includes(path)) return [];
    return this.findings.in(path, this.documents.get(uri)?.getText() ?? savedText(path));
  }

  /** Never throws. */
  async refresh(): Promise<void> {
    await this.findings
      .load(this.roots)
      .catch((error) => this.connection.console.warn(`The findings could not be read. ${messageOf(error)}`));
    for (const path of new Set([...this.#published.keys(), ...this.findings.files])) this.#publish(path);
  }

  #publish(path: string | undefined): void {
    if (!path) return;
    const last = this.#published.get(path);
    const uri = this.documents.keys().find((each) => pathOf(each) === path) ?? last?.uri ?? pathToFileURL(path).href;
    const config = this.config(uri);
    const diagnostics: Diagnostic[] = [
      ...(config ? checkConfigText(config) : []),
      ...this.findingsIn(uri).map(({ diagnostic }) => diagnostic),
    ];
    const json = JSON.stringify(diagnostics);
    if (json === (last?.json ?? '[]') && uri === (last?.uri ?? uri)) return;
    if (last && last.uri !== uri) void this.connection.sendDiagnostics({ uri: last.uri, diagnostics: [] });
    if (diagnostics.length > 0) this.#published.set(path, { uri, json });
    else this.#published.delete(path);
    void this.connection.sendDiagnostics({ uri, diagnostics });
  }
}
