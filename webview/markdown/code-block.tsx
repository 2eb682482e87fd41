import { useChat, useHasEditor } from '../context';
import { CopyButton, IconButton } from '../controls';
import { CodeLine, useColors } from './colors';

/** Shows the code at once, and colours it as the grammar arrives. */
export function CodeBlock({ code, language }: { code: string; language: string }) {
  const { host } = useChat();
  const hasEditor = useHasEditor();
  const colored = useColors(code, language);
  return (
    <div className="code-block">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <pre tabIndex={0}>
        <code>
          {code.split('\n').map((text, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: lines are only ever added at the end
            <CodeLine key={index} text={text} colored={colored[index]} />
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
        <CopyButton label="Copy" text={code} />
      </div>
    </div>
  );
}
