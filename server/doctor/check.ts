import type { Result } from '../protocol/methods';

export type Check = Result<'reins/doctor'>['checks'][number];

/** The outcomes of one check. Whatever is wrong comes with its cure. */
export const outcomes = (id: Check['id']) => ({
  ok: (finding: string): Check => ({ id, status: 'ok', finding, cure: null }),
  skipped: (finding: string): Check => ({ id, status: 'skipped', finding, cure: null }),
  warning: (finding: string, cure: string): Check => ({ id, status: 'warning', finding, cure }),
  failed: (finding: string, cure: string): Check => ({ id, status: 'failed', finding, cure }),
});
