import type { ConfigLayers } from '../config/layers';
import { Config } from '../config/schema';
import { findProvider } from '../model/providers';
import { messageOf } from '../protocol/errors';
import { type Check, outcomes } from './check';
import { checkProvider, type ProviderServices, skipProvider } from './provider';
import { checkSandbox } from './sandbox';

const outcome = outcomes('config');

/** Tries what a new thread in `cwd` depends on. */
export async function examine(cwd: string, services: ProviderServices & { config: ConfigLayers }): Promise<Check[]> {
  const { check, config } = checkConfiguration(cwd, services.config);
  const [sandbox, provider] = await Promise.all([
    checkSandbox(cwd, config),
    config ? checkProvider(config, services) : skipProvider('Not checked until the configuration is mended.'),
  ]);
  return [check, sandbox, ...provider];
}

function checkConfiguration(cwd: string, layers: ConfigLayers): { check: Check; config?: Config } {
  try {
    const config = layers.read({ cwd });
    findProvider(config);
    return { config, check: checkLayers(cwd, layers) };
  } catch (error) {
    return { check: outcome.failed(messageOf(error), 'Correct the file and save it. No restart is needed.') };
  }
}

function checkLayers(cwd: string, config: ConfigLayers): Check {
  const layers = config.layers({ cwd });
  const untrusted = layers.find(({ ignored }) => ignored);
  if (untrusted?.ignored)
    return outcome.warning(`${untrusted.name} is ignored, as its folder is not trusted.`, untrusted.ignored);
  for (const { name, table } of layers) {
    const unread = Object.keys(table).filter((key) => !Object.hasOwn(Config.shape, key) && key !== 'profiles');
    if (unread.length > 0) {
      const cure = 'Check the spelling. Keys that only Codex reads do no harm.';
      return outcome.warning(`${name} has keys that Reins does not read: ${unread.join(', ')}.`, cure);
    }
  }
  const files = layers.filter(({ text }) => text).map(({ name }) => name);
  return outcome.ok(files.length > 0 ? `No mistakes in ${files.join(' or ')}.` : 'The defaults are in use.');
}
