import { listRules, withRule } from '../../config/saved-rules';
import { directory } from '../../threads/settings';
import type { Handlers } from '../handler';

export const settingsHandlers = {
  'reins/rules/list': ({ cwd }, { config }) => ({ rules: listRules(config, cwd) }),

  async 'reins/rules/write'({ present, ...rule }, { config }) {
    const { editConfig } = await import('../../config/write');
    await editConfig(config.path, (table) => withRule(table, rule, present));
    return {};
  },

  async 'reins/storage/read'(_, { home }) {
    const { diskUse } = await import('../../store/disk-use');
    return { home, kinds: await diskUse(home) };
  },

  async 'reins/doctor'({ cwd }, app) {
    const { examine } = await import('../../doctor/doctor');
    return { checks: await examine(directory(cwd || '.'), app) };
  },
} satisfies Partial<Handlers>;
