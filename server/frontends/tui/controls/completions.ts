import type { AutocompleteItem, AutocompleteProvider } from '@earendil-works/pi-tui';
import { commandsStartingWith, triggerAt } from '../../../client/composing';
import type { UserInput } from '../../../protocol/items';
import type { Session } from '../session';
import { exactName, oneLine } from '../terminal/text';

/** What the composer offers for `@`, `$` and `/`, and what those words then attach. The server does all the looking. */
export class Completions implements AutocompleteProvider {
  readonly triggerCharacters = ['@', '$'];
  /** By the word that stands for it. */
  readonly #offered = new Map<string, UserInput>();

  constructor(
    private readonly session: Session,
    private readonly commands: { name: string; description: string }[],
  ) {}

  async getSuggestions(lines: string[], line: number, column: number) {
    const before = [...lines.slice(0, line), lines[line]?.slice(0, column)].join('\n');
    const trigger = triggerAt(before, before.length);
    if (!trigger || before.startsWith('!')) return null;
    const items = await this.#find(trigger.sign, trigger.query).catch(() => []);
    return { items, prefix: trigger.sign + trigger.query };
  }

  applyCompletion(lines: string[], cursorLine: number, column: number, { value }: AutocompleteItem, prefix: string) {
    const line = lines[cursorLine] ?? '';
    const start = `${line.slice(0, column - prefix.length)}${value} `;
    return { lines: lines.with(cursorLine, start + line.slice(column)), cursorLine, cursorCol: start.length };
  }

  attachmentsIn(text: string): UserInput[] {
    const has = (word: string) =>
      `${text} `
        .split(word)
        .slice(1)
        .some((after) => /^[.,;:!?)]*\s/.test(after));
    return [...this.#offered].flatMap(([word, part]) => (has(word) ? part : []));
  }

  /** So that a skill counts also where its name was pasted, or typed faster than the list came. */
  async learnSkills(): Promise<void> {
    await this.#find('$', '').catch(() => {});
  }

  async #find(sign: string, query: string): Promise<AutocompleteItem[]> {
    const { request, settings } = this.session;
    const wanted = query.toLowerCase();
    const offer = (part: UserInput & { name: string }, description = '') => {
      const value = sign + exactName(part.name);
      this.#offered.set(value, part);
      return { value, label: value.slice(1), description: oneLine(description) };
    };
    if (sign === '/')
      return commandsStartingWith(wanted, this.commands).map(({ name, description }) => ({
        value: `/${name}`,
        label: `/${name}`,
        description,
      }));
    if (sign === '$') {
      const { data } = await request('skills/list', { cwds: [settings.cwd] });
      return (data[0]?.skills ?? [])
        .filter(({ enabled, name }) => enabled && name.toLowerCase().includes(wanted))
        .map(({ name, path, description }) => offer({ type: 'skill', name, path }, description));
    }
    const { files } = await request('fuzzyFileSearch', { query, roots: [settings.cwd] });
    return files.map(({ root, path }) => offer({ type: 'mention', name: path, path: `${root}/${path}` }));
  }
}
