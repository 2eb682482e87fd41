import * as z from 'zod/mini';
import { nothing, request, text } from '../define';
import { AnchoredFinding } from '../items';

export const findingRequests = {
  'reins/findings/list': request(
    'The findings of the latest finished review in a working directory, whichever client ran it, without the dismissed ones.',
    () => ({ cwd: text }),
    () => ({ data: z.array(z.object({ id: text, finding: AnchoredFinding })) }),
  ),
  'reins/findings/dismiss': request('Takes a finding off that list for good.', () => ({ id: text }), nothing),
};
