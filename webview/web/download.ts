const keptMs = 60_000;

/** Hands the user a file that is named after its task. */
export function download(content: Blob, taskId: string, extension: string): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: `reins-${taskId.slice(0, 8)}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), keptMs);
}
