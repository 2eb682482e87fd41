import { parseArgs } from 'node:util';
import * as changes from './changes.mjs';
import * as clients from './clients.mjs';
import * as files from './files.mjs';
import * as threads from './threads.mjs';
import * as turns from './turns.mjs';
import * as web from './web.mjs';

/** Each is one table. */
export const groups = [turns, threads, files, changes, clients, web];
const allNames = groups.flatMap(({ scenarios }) => Object.keys(scenarios));

const usage = `Usage: npm run -s bench -- [options]

  --only A,B     Of ${allNames.join(', ')}
  --rounds N     How often each side runs each scenario (3)
  --scale X      Multiplies the sizes (1)
  --alone        Leaves Codex out
  --profile DIR  Writes a CPU profile of each Node process that is measured`;

export function readOptions() {
  try {
    const { values } = parseArgs({
      options: {
        only: { type: 'string', default: allNames.join() },
        rounds: { type: 'string', default: '3' },
        scale: { type: 'string', default: '1' },
        alone: { type: 'boolean' },
        profile: { type: 'string' },
        help: { type: 'boolean' },
      },
    });
    if (values.help) {
      console.log(usage);
      process.exit(0);
    }
    const [names, rounds, scale] = [values.only.split(','), Number(values.rounds), Number(values.scale)];
    const unknown = names.find((name) => !allNames.includes(name));
    if (unknown !== undefined) throw new Error(`There is no scenario "${unknown}".`);
    if (!Number.isInteger(rounds) || rounds < 1) throw new Error('--rounds takes a whole number from 1 up.');
    if (!Number.isFinite(scale) || scale <= 0) throw new Error('--scale takes a number above 0.');
    return { ...values, names, rounds, scale };
  } catch (error) {
    console.error(`${error.message}\n\n${usage}`);
    process.exit(2);
  }
}
