import type { DiffLine } from '../../server/client/diff-lines';
import { CodeLine, useColors } from '../markdown/colors';
import { useUnfolded } from './folding';

const shownAtFirst = 24;
/** Every line is an element. A waiting change of any size can be read in the diff editor. */
const shownAtMost = 2000;
const signs = { added: '+', removed: '−', kept: '', gap: '⋯' };

/** The tick boxes of one file in a waiting change. A part is the whole file, or with a number one of its hunks. */
export interface Choice {
  /** The only file needs no box of its own. */
  isAlone: boolean;
  includes(hunk?: number): boolean;
  toggle(hunk?: number): void;
}

interface DiffProps {
  id: string;
  path: string;
  lines: DiffLine[];
  choice: Choice | undefined;
}

export function Diff({ id, path, lines, choice }: DiffProps) {
  const hunkCount = (lines.at(-1)?.hunk ?? 0) + 1;
  const hunkChoice = hunkCount > 1 ? choice : undefined;
  // No tick box is hidden.
  const [all, toggle] = useUnfolded(id, hunkChoice !== undefined);
  const shown = lines.slice(0, all ? shownAtMost : shownAtFirst);
  const hunks = [...Map.groupBy(shown, ({ hunk }) => hunk)];
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <div className="diff" tabIndex={0}>
        {hunks.map(([hunk, hunkLines]) => {
          const isLeftOut = choice && !(choice.includes() && choice.includes(hunk));
          return (
            <div key={hunk}>
              {hunkChoice && (
                <label className="hunk-choice">
                  <input
                    type="checkbox"
                    disabled={!hunkChoice.includes()}
                    checked={!isLeftOut}
                    onChange={() => hunkChoice.toggle(hunk)}
                  />
                  Hunk {hunk + 1} of {hunkCount}
                </label>
              )}
              <Hunk
                lines={hunkLines.filter(({ kind }) => kind !== 'gap' || (hunk > 0 && !hunkChoice))}
                language={/\w*$/.exec(path)?.[0] ?? ''}
                isLeftOut={isLeftOut}
              />
            </div>
          );
        })}
      </div>
      {lines.length > shownAtFirst && (
        <button type="button" className="fold more" aria-expanded={all} onClick={toggle}>
          {all
            ? `Show less${lines.length > shown.length ? ` (${lines.length - shown.length} lines are left out)` : ''}`
            : `Show ${lines.length - shown.length} more lines`}
        </button>
      )}
    </>
  );
}

/** Each side of each hunk is coloured by itself, so that a string or a comment which it leaves open stains no other. */
function Hunk({ lines, language, isLeftOut }: { lines: DiffLine[]; language: string; isLeftOut: boolean | undefined }) {
  const without = (side: DiffLine['kind']) => lines.map(({ kind, text }) => (kind === side ? '' : text)).join('\n');
  const before = useColors(without('added'), lines.some(({ kind }) => kind === 'removed') ? language : '');
  const after = useColors(without('removed'), language);
  return lines.map(({ kind, number, text }, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: lines are only ever added at the end
    <div key={index} className={`diff-line ${kind}${isLeftOut ? ' left-out' : ''}`}>
      <span className="line-number">{kind === 'removed' || kind === 'gap' ? '' : number}</span>
      <span className="sign">{signs[kind]}</span>
      <CodeLine text={text} colored={(kind === 'removed' ? before : after)[index]} />
    </div>
  ));
}
