import * as fc from 'fast-check';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { InertMarkdown, inertMarkdown } from '../../server/frontends/acp/inert-markdown';

function streamed(pieces: string[]): string {
  const markdown = new InertMarkdown();
  return pieces.map((piece) => markdown.push(piece, false)).join('') + markdown.push('', true);
}

test('code, plain links and prose come through as they are, in pieces of any size', () => {
  const text = [
    'Done! If a < b, see [the docs](https://example.com/a) and [line 12](src/a.ts:12), or [a.ts](a.ts:3).',
    'Use `vec![1]` or `Option<T>`, and \\*this.',
    '    <indented>',
    '1. Then:\n\n   ```html\n   <img src="a.png">\n   ![b](c)\n   ```',
  ].join('\n\n');
  expect([inertMarkdown(text), streamed([...text])]).toEqual([text, text]);
});

test('no image, HTML or link to a command is left, however the text is put together and cut', async () => {
  const markup = [
    '![a](https://x/y)',
    '![a]',
    '<img src=x>',
    '[a](command:run)',
    '[a]: command:run',
    '[a](command&#58;r)',
  ];
  const glue = [
    '[a]',
    '`',
    '``',
    '```',
    '~~~',
    '\n',
    '\n\n',
    '    ',
    '> ',
    '- ',
    '\\',
    '!',
    '[',
    ']',
    '(',
    ')',
    '<',
    'a ',
  ];
  const texts = fc.array(fc.constantFrom(...markup, ...glue), { maxLength: 14 }).map((parts) => parts.join(''));
  const isInert = (text: string, size: number) => {
    const html = marked.parse(streamed(text.match(new RegExp(`[^]{1,${size}}`, 'g')) ?? []));
    expect(html).not.toMatch(/<img|href="command/);
  };
  await fc.assert(fc.property(texts, fc.integer({ min: 1, max: 20 }), isInert), { numRuns: 3000 });
});
