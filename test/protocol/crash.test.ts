// `npm run crash` runs this with more kills. A seed fixes every choice, though not how the system schedules the processes.
import { afterAll, test } from 'vitest';
import { Round } from '../support/crash/round';
import { installSample, sampleFormats } from '../support/samples';
import { makeWorld } from '../support/world';

const kills = Number(process.env.KILLS ?? 12);
const seed = Number(process.env.SEED ?? 1);
const perRound = Math.min(25, Math.ceil(kills / 2));
const rounds = Array.from({ length: Math.ceil(kills / perRound) }, (_, round) => [
  seed + round,
  Math.min(perRound, kills - round * perRound),
]);
const counts: Record<string, number> = {};

afterAll(() => {
  if (process.env.KILLS) console.table(Object.fromEntries(Object.entries(counts).sort()));
});

test.for(rounds)(
  'seed %i: nothing is lost, doubled or left behind by %i kills',
  { timeout: 600_000 },
  async ([seed, kills]) => {
    const world = await makeWorld();
    // A killed process saves no compiled code, and most of a long run would go on compiling.
    world.env.NODE_COMPILE_CACHE = process.env.NODE_COMPILE_CACHE;
    if (seed % 2 === 0) installSample(sampleFormats[0], world.home);
    await new Round(world, String(seed), (what) => {
      counts[what] = (counts[what] ?? 0) + 1;
    }).run(kills);
  },
);
