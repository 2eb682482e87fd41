// Between ACP's content blocks and the parts of a message.
import { basename, isAbsolute } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { type ContentBlock, RequestError } from '@agentclientprotocol/sdk/unstable';
import { attachedText, labelOf } from '../../client/attachments';
import type { UserInput } from '../../protocol/items';

const image = (mimeType: string, data: string): UserInput => ({
  type: 'image',
  url: `data:${mimeType};base64,${data}`,
});

/** The model's tools take paths. The fragment is where editors name the lines of a selection. */
function placeOf(uri: string): string {
  try {
    return fileURLToPath(uri) + new URL(uri).hash;
  } catch {
    return uri;
  }
}

function linkTo(place: string, name = basename(place)): ContentBlock {
  const [, path = place, lines = ''] = /^(.*)(#L[\d:L-]+)$/s.exec(place) ?? [];
  if (isAbsolute(path)) return { type: 'resource_link', name, uri: pathToFileURL(path) + lines };
  return URL.canParse(place) ? { type: 'resource_link', name, uri: place } : { type: 'text', text: ` [${place}] ` };
}

export function inputOf(block: ContentBlock): UserInput {
  switch (block.type) {
    case 'text':
      return { type: 'text', text: block.text, text_elements: [] };
    case 'image':
      return image(block.mimeType, block.data);
    case 'resource_link':
      return { type: 'mention', name: block.name, path: placeOf(block.uri) };
    case 'resource': {
      const { resource } = block;
      if ('text' in resource) return attachedText({ label: placeOf(resource.uri), text: resource.text });
      if (resource.mimeType?.startsWith('image/')) return image(resource.mimeType, resource.blob);
      throw RequestError.invalidParams(undefined, `${resource.uri} is neither text nor an image.`);
    }
    case 'audio':
      throw RequestError.invalidParams(undefined, 'Reins does not take audio.');
  }
}

export function blockOf(part: UserInput): ContentBlock {
  switch (part.type) {
    case 'text': {
      const label = labelOf(part);
      return label === undefined ? { type: 'text', text: part.text } : linkTo(label);
    }
    case 'image': {
      const [start, mimeType] = /^data:([^;,]+);base64,/.exec(part.url) ?? [];
      return start && mimeType ? { type: 'image', mimeType, data: part.url.slice(start.length) } : linkTo(part.url);
    }
    case 'localImage':
      return linkTo(part.path);
    default:
      return linkTo(part.path, part.name);
  }
}
