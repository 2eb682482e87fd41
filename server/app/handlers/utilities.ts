import { configuredMode, directory, sandboxPolicy } from '../../threads/settings';
import type { Handlers } from '../handler';

export const utilityHandlers = {
  async fuzzyFileSearch({ query, roots }, { config }) {
    const { searchFileNames } = await import('../../tools/file-names');
    return { files: await searchFileNames(query, roots.map(directory), (cwd) => config.read({ cwd })) };
  },

  async 'command/exec'(params, { config: layers }) {
    const cwd = directory(params.cwd || '.');
    const config = layers.read({ cwd });
    const { runOnce } = await import('../../tools/run-once');
    return runOnce(params, cwd, params.sandboxPolicy ?? sandboxPolicy(configuredMode(config), config), config);
  },
} satisfies Partial<Handlers>;
