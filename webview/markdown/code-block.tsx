import { memo, useEffect, useRef, useState } from 'react';
import { useChat, useHasEditor } from '../context';
import { IconButton } from '../controls';
import type { ColoredLine, Coloring } from './highlighter';

/** Shows the code at once, and colours it as the grammar arrives. */
export function CodeBlock({ code, language }: { code: string; language: string }) {
  const { host } = useChat();
  const hasEditor = useHasEditor();
  const [colored, setColored] = useState<ColoredLine[]>([]);
  const [copied, setCopied] = useState(false);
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

  async function copy() {
    await navigator.clipboard.writeText(code);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }

  return (
    <div className="code-block">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <pre tabIndex={0}>
        <code>
          {code.split('\n').map((text, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: lines are only ever added at the end
            <Line key={index} text={text} colored={colored[index]} />
          ))}
        </code>
      </pre>
      <div className="code-actions">
        {hasEditor && (
          <IconButton
            icon="insert"
            label="Insert at the cursor"
            onClick={() => host.act({ type: 'insertCode', text: code })}
          />
        )}
        <IconButton icon={copied ? 'check' : 'copy'} label="Copy" onClick={copy} />
      </div>
    </div>
  );
}

/** The colours may lag behind a line that is still being written. */
const Line = memo(function Line({ text, colored }: { text: string; colored: ColoredLine | undefined }) {
  const usable = colored && text.startsWith(colored.text) ? colored : undefined;
  return (
    <>
      {usable?.tokens.map(({ content, color, offset }) => (
        <span key={offset} style={{ color }}>
          {content}
        </span>
      ))}
      {`${text.slice(usable?.text.length)}\n`}
    </>
  );
});
