import * as z from 'zod/mini';
import { maybeText, nothing, request, text, textOrNull } from '../define';

const rule = () => ({
  kind: z.enum(['allow', 'allow_unsandboxed', 'deny']),
  rule: text.check(z.trim(), z.minLength(1)),
});

export const settingsRequests = {
  'reins/rules/list': request(
    'The approval rules of every layer in `cwd`. `project` is the folder that a rule is for, if only one. A `saved` rule is in `config.toml`.',
    () => ({ cwd: maybeText }),
    () => ({ rules: z.array(z.object({ ...rule(), project: textOrNull, source: text, saved: z.boolean() })) }),
  ),
  'reins/rules/write': request(
    'Removes a rule from `config.toml`, or puts it there.',
    () => ({ ...rule(), project: maybeText, present: z.boolean() }),
    nothing,
  ),
  'reins/storage/read': request("The size of the files in Reins's home, by kind.", nothing, () => ({
    home: text,
    kinds: z.array(
      z.object({
        kind: z.enum(['threads', 'snapshots', 'journal', 'takenBack', 'cache', 'skills', 'other']),
        bytes: z.number(),
      }),
    ),
  })),
  'reins/doctor': request(
    'Checks the configuration, the sandbox and the provider that a new thread in `cwd` would use. It spends no tokens.',
    () => ({ cwd: maybeText }),
    () => ({
      checks: z.array(
        z.object({
          id: z.enum(['config', 'sandbox', 'provider', 'credentials', 'model']),
          status: z.enum(['ok', 'warning', 'failed', 'skipped']),
          finding: text,
          cure: textOrNull,
        }),
      ),
    }),
  ),
};
