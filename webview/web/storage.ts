// What the browser keeps between visits. All its tabs share that.
import type { SavedView } from '../../server/client/host';

export const stored = <Value>(name: string): Value | undefined =>
  JSON.parse(localStorage.getItem(`reins.${name}`) ?? 'null') ?? undefined;

export function store(name: string, value: unknown): void {
  try {
    localStorage.setItem(`reins.${name}`, JSON.stringify(value));
  } catch {
    // The storage is full. The value lasts as long as the page.
  }
}

const byThread = ['drafts', 'attachments'] as const;
const whole = ['mode', 'planning', 'history'] as const;

export const storedView = (): SavedView =>
  Object.fromEntries([...byThread, ...whole].map((name) => [name, stored(name)]));

/** Writes only the entries that this tab has changed, and so leaves the drafts of other tabs alone. */
export function storeView(before: SavedView, changes: SavedView): void {
  for (const name of whole) if (name in changes) store(name, changes[name]);
  for (const name of byThread) {
    const [old = {}, fresh] = [before[name], changes[name]];
    if (!fresh) continue;
    const changed = Object.keys({ ...old, ...fresh }).filter((id) => old[id] !== fresh[id]);
    store(name, { ...stored<object>(name), ...Object.fromEntries(changed.map((id) => [id, fresh[id]])) });
  }
}
