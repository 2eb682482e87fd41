import * as z from 'zod/mini';
import { type FileEdit, PatchError } from '../changes/patch-format';
import { linesOf, replacementHunks } from '../changes/replace-text';
import { masked } from '../masking/known-secrets';
import { placeholders } from '../masking/mask';
import { limits } from '../protocol/limits';
import { applyEdits } from './edit-files';
import { defineTool, optional } from './tool';

export const replaceText = defineTool(
  {
    name: 'replace_text',
    description:
      'The simplest way to edit a file: replaces old_text, which must be in it exactly once, with new_text. An empty old_text creates the file.',
    arguments: z.object({
      path: z.string().check(z.minLength(1)),
      old_text: z.string(),
      new_text: z.string(),
      replace_all: optional(z.boolean(), 'Replaces every occurrence.'),
    }),
  },
  ({ path, old_text, new_text, replace_all = false }, context) => {
    const hunks = (lines: string[]) => {
      const matches = replace_all ? lines.join('\n').split(old_text).length - 1 : 1;
      if (matches * new_text.length > limits.fileBytes)
        throw new PatchError(`it would grow past the limit of ${limits.fileBytes} bytes`);
      return replacementHunks(lines, masked(old_text), new_text, replace_all, placeholders);
    };
    const edit: FileEdit = old_text
      ? { type: 'update', path, moveTo: undefined, hunks }
      : { type: 'add', path, lines: linesOf(new_text) };
    return applyEdits([edit], context.settings.cwd, context);
  },
);
