import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

/** Passes on what the file holds, and what is added to it. Returns the means to read the rest and stop. */
export function followLog(path: string, log: (text: string) => void): () => void {
  const file = openSync(path, 'a+', 0o600);
  let position = 0;
  const readMore = () => {
    const bytes = Buffer.alloc(Math.max(0, fstatSync(file).size - position));
    position += readSync(file, bytes, 0, bytes.length, position);
    if (bytes.length > 0) log(bytes.toString());
  };
  // Not a watch: in a large workspace, the editor may have used them all up.
  const timer = setInterval(readMore, 1000);
  return () => {
    clearInterval(timer);
    readMore();
    closeSync(file);
  };
}
