// An edit is planned on files as the model sees them. Only then do the values come back, each into the file that had it.
import { type FileState, sameState } from '../changes/file-state';
import { type FileEdit, PatchError } from '../changes/patch-format';
import { type LocatedEdit, type Plan, planEdits } from '../changes/plan';
import { TextFile } from '../changes/text-file';
import { currentMask, isKnownPlaceholder, masked } from './known-secrets';
import { Mask, placeholders, type Secret } from './mask';
import { spellingsOf } from './secret-values';
import { learnStates, settingsIn } from './sources';

/** The plan's diffs and errors are masked, and its writes have the true bytes. */
export function planMasked(edits: LocatedEdit[], read: (location: string) => FileState, leftOut?: Set<string>): Plan {
  for (const { source } of edits) learnStates(source.location, readIfPossible(read, source.location));
  const files = new Map<string, MaskedFile>();
  const open = (location: string) => {
    const file = files.get(location) ?? new MaskedFile(location, read(location));
    files.set(location, file);
    return file;
  };
  const asSeen = edits.map((located) => ({ ...located, edit: withMaskedContext(located.edit) }));
  const plan = planEdits(asSeen, (location) => open(location).seen, leftOut);
  const writes = plan.writes.map((write) => {
    const file = open(write.location);
    const source = plan.moves.get(write.location);
    if (source && open(source).hasSecrets)
      throw new PatchError(`${source}: it holds a secret, which a patch cannot move to another file.`);
    const origin = source && !file.hasSecrets ? open(source) : file;
    return { ...write, before: file.real, after: origin.restore(write.after) };
  });
  for (const { location, after } of writes) learnStates(location, after);
  return { ...plan, writes: writes.filter(({ before, after }) => !sameState(before, after)) };
}

/** The plan reads it again, and says what is wrong. */
function readIfPossible(read: (location: string) => FileState, location: string): FileState {
  try {
    return read(location);
  } catch {
    return null;
  }
}

/** The model may know a value, having written it itself. */
function withMaskedContext(edit: FileEdit): FileEdit {
  if (edit.type !== 'update' || !Array.isArray(edit.hunks)) return edit;
  const hunks = edit.hunks.map((hunk) => ({
    ...hunk,
    anchors: hunk.anchors.map(masked),
    lines: hunk.lines.map((line) => (line.sign === '+' ? line : { ...line, text: masked(line.text) })),
  }));
  return { ...edit, hunks };
}

const countOf = (text: string, part: string) => text.split(part).length - 1;

class MaskedFile {
  readonly seen: FileState;
  /** By what is shown for them. */
  readonly #secrets = new Map<string, string>();
  readonly #units: { real: string; seen: string } = { real: '', seen: '' };

  constructor(
    private readonly location: string,
    readonly real: FileState,
  ) {
    this.seen = real;
    if (real?.kind !== 'file' || currentMask().isEmpty) return;
    const file = new TextFile(real.bytes);
    const note = ({ text, shown }: Secret) => this.#secrets.set(shown, text);
    this.#units = { real: file.units, seen: currentMask().text(file.units, note) };
    if (this.hasSecrets) this.seen = { ...real, bytes: file.toBytes(this.#units.seen) };
  }

  get hasSecrets(): boolean {
    return this.#secrets.size > 0;
  }

  restore(state: FileState): FileState {
    if (state?.kind !== 'file' || currentMask().isEmpty) return state;
    const file = new TextFile(state.bytes);
    const refuse = (why: string) => new PatchError(`${this.location}: ${why}`);
    if (this.#unmask(this.#units.seen) !== this.#units.real)
      throw refuse('it holds both a secret and its placeholder, which cannot be told apart. Ask the user to edit it.');
    for (const shown of this.#secrets.keys())
      if (countOf(file.units, shown) > countOf(this.#units.seen, shown))
        throw refuse(`${shown} stands for a secret, which can stay where it is but cannot be copied.`);

    const units = this.#unmask(file.units);
    const stray = units
      .match(placeholders)
      ?.find((each) => !this.#units.real.includes(each) && (this.hasSecrets || isKnownPlaceholder(each)));
    if (stray)
      throw refuse(
        `${stray} stands for a secret, and cannot be written there. Keep its line as read_file shows it, or refer to the variable by name.`,
      );
    if (!this.hasSecrets) return state;

    const restored = { ...state, bytes: file.toBytes(units) };
    // Under a harmless name, the value would be shown after the next start.
    const stillSecret = this.#valuesIn(restored);
    const isKept = (value: string) => masked(value) !== value && file.units.includes(masked(value));
    if (this.#valuesIn(this.real).some((value) => isKept(value) && !stillSecret.includes(value)))
      throw refuse('a secret has to stay the whole value of a key with a name such as KEY, TOKEN or PASSWORD.');
    return restored;
  }

  #valuesIn(state: FileState): string[] {
    return settingsIn(this.location, state)
      .flatMap((setting) => spellingsOf(setting))
      .map(({ before, value, after }) => before + value + after);
  }

  #unmask(units: string): string {
    if (!this.hasSecrets) return units;
    return new Mask([...this.#secrets].map(([shown, text]) => ({ text: shown, shown: text }))).text(units);
  }
}

/** Outside an edit nothing is unmasked, so the placeholder itself would be used, and perhaps saved over the secret. */
export function refusePlaceholders(text: string): void {
  const [placeholder] = text.match(placeholders) ?? [];
  if (placeholder)
    throw new Error(
      `Nothing was done: ${placeholder} stands for a secret, and is not its value. Let the program read the variable or the file itself, and edit such files with apply_patch.`,
    );
}
