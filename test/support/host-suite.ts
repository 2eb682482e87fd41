import { fileURLToPath } from 'node:url';
import { makeWorld, patch, say } from './world';

export const hostSuite = fileURLToPath(new URL('host-suite.cjs', import.meta.url));

/** The project and the model that the suite expects. At its end it leaves a file named `passed`. */
export async function hostSuiteWorld() {
  const world = await makeWorld({ files: { '.git/HEAD': 'ref: refs/heads/main\n' } });
  world.model.reply(patch('*** Add File: greeting.txt', '+Hello'), say('Greeted'));
  return world;
}
