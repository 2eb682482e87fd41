import * as z from 'zod/mini';
import { imagePart } from '../model/history';
import { judgeRead } from '../policy/policy';
import { resolveModelPath } from '../sandbox/model-paths';
import { realLocation } from '../sandbox/paths';
import { permissionsOf, refuseIfDenied } from './gate';
import { imageFileUrl } from './images';
import { always, defineTool } from './tool';

export const viewImage = defineTool(
  {
    name: 'view_image',
    description: 'Shows you an image file.',
    onlyReads: always,
    arguments: z.object({ path: z.string() }),
  },
  async (args, context) => {
    const path = resolveModelPath(context.settings.cwd, args.path);
    const location = realLocation(path);
    refuseIfDenied(judgeRead(permissionsOf(context), path));
    const output = [imagePart(imageFileUrl(location))];
    return { item: context.start({ type: 'imageView', path }), output };
  },
);
