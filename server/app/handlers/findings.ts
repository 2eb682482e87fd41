import { resolve } from 'node:path';
import type { Handlers } from '../handler';

export const findingHandlers = {
  'reins/findings/list': ({ cwd }, { stores }) => ({ data: stores.durable.findings.latest(resolve(cwd)) }),

  'reins/findings/dismiss'({ id }, { stores }) {
    stores.durable.findings.dismiss(id);
    return {};
  },
} satisfies Partial<Handlers>;
