import Anser from 'anser';
import type { CSSProperties, ReactNode } from 'react';
import { colouredOutput, plainOutput } from '../../server/client/display';

/** Each run is an element. */
const mostRuns = 2000;

/** The sixteen named colours come from the theme's terminal. The rest keep the text's own, which is readable in any theme. */
function colourOf(name: string | null): string | undefined {
  const [, bright, hue] = /^ansi-(bright-)?(black|red|green|yellow|blue|magenta|cyan|white)$/.exec(name ?? '') ?? [];
  if (!hue) return undefined;
  if (hue === 'white' || hue === 'black') return 'var(--muted)';
  const colour = `var(--vscode-terminal-ansi${bright ? 'Bright' : ''}${hue[0]?.toUpperCase()}${hue.slice(1)})`;
  // The terminal raises their contrast by itself.
  return `color-mix(in srgb, ${colour} var(--ansi-strength), var(--vscode-foreground))`;
}

/** A command's output with its colours, and with no other effect of its escape codes. */
export function renderOutput(output: string): ReactNode {
  const runs = output.includes('\x1b')
    ? Anser.ansiToJson(colouredOutput(output).trimEnd(), { use_classes: true, remove_empty: true })
    : [];
  if (runs.length === 0 || runs.length > mostRuns) return plainOutput(output).trimEnd();
  return runs.map(({ content, fg, bg, decorations }, index) => {
    const style: CSSProperties = {
      color: colourOf(bg ?? fg),
      fontWeight: bg || decorations.includes('bold') ? 'bold' : undefined,
      textDecoration: decorations.includes('underline') ? 'underline' : undefined,
    };
    return (
      // biome-ignore lint/suspicious/noArrayIndexKey: runs have no state
      <span key={index} style={style}>
        {content}
      </span>
    );
  });
}
