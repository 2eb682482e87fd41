// What is pasted or dropped into the composer.
import { useEffect, useState } from 'react';
import type { UserInput } from '../../server/protocol/items';
import { limits } from '../../server/protocol/limits';
import type { Chat } from '../chat';
import { asInput } from '../drafts';

const imageTypes = /^image\/(?:png|jpeg|gif|webp)$/;
/** The first is the editor's own, and lists every file of a drag. */
const uriTypes = ['application/vnd.code.uri-list', 'text/uri-list'];

async function partOf(file: File): Promise<UserInput> {
  const isImage = imageTypes.test(file.type);
  const limit = isImage ? limits.imageBytes : limits.inputChars;
  if (file.size > limit) throw new Error(`${file.name} is over the limit of ${limit / 2 ** 20} MiB.`);
  if (isImage) {
    const reader = new FileReader();
    await new Promise((onload, onerror) => Object.assign(reader, { onload, onerror }).readAsDataURL(file));
    return { type: 'image', url: reader.result as string };
  }
  const text = await file.text();
  if (text.includes('\0')) throw new Error(`${file.name} is neither text nor a PNG, JPEG, GIF or WebP image.`);
  return asInput({ label: file.name, text });
}

/** Returns false for plain text, which the browser then inserts. */
export function attachTransfer(chat: Chat, data: DataTransfer, { isPaste = false } = {}): boolean {
  const key = chat.store.state.threadId ?? '';
  const listed = uriTypes.map((type) => data.getData(type)).find(Boolean) ?? '';
  const uris = listed.split(/\r?\n/).filter((uri) => /^(?:file|vscode-remote):/.test(uri));
  // Office programs put a picture of the text on the clipboard too.
  const files = isPaste && data.types.includes('text/html') && data.getData('text/plain') ? [] : [...data.files];
  const work =
    uris.length > 0 && files.length === 0
      ? [chat.host.query('mentions', uris).then((mentions) => mentions.map(asInput))]
      : files.map(async (file) => [await partOf(file)]);
  void Promise.all(work.map((each) => each.catch((error) => void chat.report(error)))).then((parts) =>
    chat.drafts.attach(
      parts.flatMap((each) => each ?? []),
      key,
    ),
  );
  return work.length > 0;
}

/** Takes drops anywhere in the view, as a file that misses must not replace the page. Returns whether one hovers there. */
export function useDrop(chat: Chat): boolean {
  const [isOver, setOver] = useState(false);
  useEffect(() => {
    const stop = new AbortController();
    const on = (name: 'dragenter' | 'dragover' | 'drop', isOurs: (data: DataTransfer) => boolean) =>
      document.addEventListener(
        name,
        (event) => {
          const isTaken = event.dataTransfer !== null && isOurs(event.dataTransfer);
          setOver(isTaken && name !== 'drop');
          if (!isTaken) return;
          event.preventDefault();
          // The editor would take the drag for itself.
          event.stopPropagation();
        },
        { signal: stop.signal },
      );
    for (const name of ['dragenter', 'dragover'] as const)
      on(name, ({ types }) => types.some((type) => /Files|uri-list/.test(type)));
    on('drop', (data) => attachTransfer(chat, data));
    document.addEventListener('dragleave', (event) => event.relatedTarget || setOver(false), { signal: stop.signal });
    return () => stop.abort();
  }, [chat]);
  return isOver;
}
