// Times each input at a size and at eight times that size. `npm run fuzz` runs it.
import { Script } from 'node:vm';
import * as fc from 'fast-check';
import { families } from './families';
import { isPatchError, type Parser, parsers } from './parsers';

/** Linear time gives 8, and quadratic 64. */
const worstRatio = 24;
/** Below this, the clock and the collector decide the ratio. */
const noticeableMs = 150;
const timeout = 20_000;

type Work = () => unknown;

// Only a script's time limit can stop a regular expression.
const script = new Script('work()');

/** The processor's time, which a busy machine changes less than the clock's. */
function cost(work: Work, refuses: Parser['refuses']): number {
  const start = process.cpuUsage();
  try {
    script.runInNewContext({ work }, { timeout });
  } catch (error) {
    if (!refuses?.(error)) throw error;
  }
  return process.cpuUsage(start).user / 1000;
}

function problemOf(make: (n: number) => Work, n: number, refuses: Parser['refuses']): string | undefined {
  try {
    let large = cost(make(n), refuses);
    if (large > noticeableMs) large = Math.min(large, cost(make(n), refuses));
    if (large <= noticeableMs) return undefined;
    const small = cost(make(n / 8), refuses);
    return large > worstRatio * small
      ? `${small.toFixed(1)} ms, and ${large.toFixed(0)} ms at 8 times the size`
      : undefined;
  } catch (error) {
    return String(error).slice(0, 100);
  }
}

/** Texts in which one run of pieces repeats, and perhaps a second that closes it. */
function shapesOf({ pieces, openings = [] }: Parser) {
  const run = (minLength: number, maxLength: number) =>
    fc.array(fc.constantFrom(...pieces), { minLength, maxLength }).map((chosen) => chosen.join(''));
  const opening = fc.oneof(run(0, 2), fc.constantFrom('', ...openings));
  return fc.tuple(opening, run(1, 3), run(0, 2), fc.oneof(fc.constant(''), run(1, 2)), run(0, 1));
}

/** Returns the number of findings. `seconds` is for each parser. */
export async function measureGrowth(seed: number, seconds: number, only: RegExp): Promise<number> {
  let findings = 0;
  const report = (name: string, problem: string | undefined) => {
    if (problem) console.log(`${++findings}. ${name}: ${problem}`);
  };
  for (const [name, make] of Object.entries(families))
    if (only.test(name)) report(name, problemOf(make, 16_000, parsers[name.split(':')[0]]?.refuses ?? isPatchError));

  for (const [name, parser] of Object.entries(parsers).filter(([name]) => only.test(name))) {
    const deadline = Date.now() + seconds * 1000;
    let tried = 0;
    for (const shape of await fc.sample(shapesOf(parser), { seed, numRuns: 20_000, unbiased: true })) {
      if (Date.now() > deadline) break;
      const [opening, first, middle, second, ending] = shape;
      const make = (length: number) => {
        const count = Math.floor((length - 40) / (first + second).length);
        const text = opening + first.repeat(count) + middle + second.repeat(count) + ending;
        return () => parser.read(text);
      };
      report(`${name} ${JSON.stringify(shape)}`, problemOf(make, parser.longest ?? 100_000, parser.refuses));
      tried++;
    }
    console.log(`${name}: ${tried} shapes`);
  }
  return findings;
}
