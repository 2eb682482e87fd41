import type { Token } from 'marked';
import { memo, useMemo, useRef } from 'react';
import { lex, lexGrowing, type Settled } from './lex';
import { renderTokens } from './render';

export function Markdown({ text, streaming }: { text: string; streaming: boolean }) {
  const settled = useRef<Settled>({ text: '', tokens: [] });
  const tokens = useMemo(() => (streaming ? lexGrowing(text, settled.current) : lex(text)), [text, streaming]);
  return (
    <div className="markdown">
      {tokens.map((token, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: blocks are only ever added at the end
        <Block key={index} token={token} />
      ))}
    </div>
  );
}

const Block = memo(({ token }: { token: Token }) => renderTokens([token]));
