import { expect } from 'vitest';

/** Each call has exactly one output, after it, and no user message comes between them. */
export function expectWellFormed(input): void {
  const waiting = new Set<string>();
  for (const item of input) {
    // A web search is the provider's own, and has no output.
    if (item.type === 'web_search_call') continue;
    if (item.type.endsWith('_call')) waiting.add(item.call_id);
    else if (item.type.endsWith('_output')) expect(waiting.delete(item.call_id)).toBe(true);
    else if (item.role === 'user') expect([...waiting]).toEqual([]);
  }
  expect([...waiting]).toEqual([]);
}
