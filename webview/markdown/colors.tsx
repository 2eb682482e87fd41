import { memo, useEffect, useRef, useState } from 'react';
import type { ColoredLine, Coloring } from './highlighter';

/** The colours of the code's lines, as the grammar arrives and gets through them. */
export function useColors(code: string, language: string): ColoredLine[] {
  const [colored, setColored] = useState<ColoredLine[]>([]);
  const coloring = useRef<Coloring>(undefined);
  useEffect(() => {
    if (!language) return undefined;
    const stop = new AbortController();
    void import('./highlighter').then(({ Coloring }) => {
      if (coloring.current?.language !== language) coloring.current = new Coloring(language);
      return coloring.current.update(code, setColored, stop.signal);
    });
    return () => stop.abort();
  }, [code, language]);
  return colored;
}

/** The colours may lag behind a line that is still being written. */
export const CodeLine = memo(function CodeLine({ text, colored }: { text: string; colored: ColoredLine | undefined }) {
  const usable = colored && text.startsWith(colored.text) ? colored : undefined;
  return (
    <>
      {usable?.tokens.map(({ content, color, offset }) => (
        <span
          key={offset}
          style={{ color: `color-mix(in srgb, ${color} var(--code-strength, 100%), var(--code-plain))` }}
        >
          {content}
        </span>
      ))}
      {`${text.slice(usable?.text.length)}\n`}
    </>
  );
});
