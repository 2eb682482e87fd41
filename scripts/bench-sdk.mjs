// Times the SDK on a spawned server, with a model that answers at once.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { say, serveModel } from './lib/scripted-model.mjs';

async function report(label, count, work) {
  const times = [];
  for (let round = 0; round < count; round++) {
    const start = performance.now();
    const cleanUp = await work();
    times.push(performance.now() - start);
    await cleanUp?.();
  }
  console.log(`${label.padEnd(40)}${times.sort((a, b) => a - b)[count >> 1].toFixed(1)} ms`);
}

let pieces = ['Done.'];
const model = await serveModel(({ body }) => (body ? say(pieces.join(''), { pieces }) : { status: 404 }));
const home = mkdtempSync(join(tmpdir(), 'reins-bench-'));
writeFileSync(
  join(home, 'config.toml'),
  `model = "scripted"\nmodel_provider = "bench"\n[model_providers.bench]\nbase_url = "${model.url}"\n`,
);

let sdk;
await report('Loading the SDK', 1, () => {
  sdk = createRequire(import.meta.url)('reins/sdk');
});
const connect = () => sdk.connect({ env: { REINS_HOME: home } });
const start = (reins) => reins.startThread({ cwd: home, mode: 'readOnly' });
await report('connect', 11, async () => {
  const reins = await connect();
  return () => reins.close();
});
await report('connect, startThread and a text turn', 11, async () => {
  const reins = await connect();
  await (await start(reins)).run('Hello');
  return () => reins.close();
});

const reins = await connect();
const thread = await start(reins);
await report('A later text turn', 51, async () => void (await thread.run('Again')));
for (const tokens of [5000, 50_000, 200_000]) {
  pieces = Array.from({ length: tokens }, () => ' word');
  await report(`A stream of ${tokens} tokens`, 5, async () => {
    let text = '';
    for await (const { method, params } of (await start(reins)).stream('Go on'))
      if (method === 'item/agentMessage/delta') text += params.delta;
    if (text.length !== 5 * tokens) throw new Error('The stream is not whole.');
  });
}
await reins.close();
model.close();
rmSync(home, { recursive: true });
