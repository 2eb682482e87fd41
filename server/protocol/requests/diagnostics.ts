import * as z from 'zod/mini';
import { inTurn, nothing, request, text } from '../define';

/** `line` counts from 1. */
export const Problem = z.lazy(() =>
  z.object({ line: z.number(), severity: z.enum(['error', 'warning']), message: text }),
);
export type Problem = z.output<typeof Problem>;

export const diagnosticRequests = {
  'reins/editor/diagnostics': request(
    'Says whether this client answers `reins/diagnostics/mark` and `reins/diagnostics/read`. The model is then told of new problems in the files that it changes.',
    () => ({ offered: z.boolean() }),
    nothing,
  ),
};

export const diagnosticServerRequests = {
  'reins/diagnostics/mark': request(
    "Asks the editor to remember its present problems until the turn ends. It comes before the turn's first action that may change a file, which does not wait for the answer.",
    () => inTurn,
    nothing,
  ),
  'reins/diagnostics/read': request(
    'Asks for the problems in files that have just changed, within `waitMs`. A file that nothing has checked is left out. `before` has its problems at the mark, or null if it had not been checked then.',
    () => ({ ...inTurn, paths: z.array(text), waitMs: z.number() }),
    () => ({
      files: z.array(z.object({ path: text, before: z.nullable(z.array(Problem)), after: z.array(Problem) })),
    }),
  ),
};
