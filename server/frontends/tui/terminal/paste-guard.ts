export const pasteStart = '\x1b[200~';

/** No hand types a key this soon after Enter. Once a paste is known, its pieces may come further apart. */
const pauseMs = { afterEnter: 12, inPaste: 100 };

const isText = (key: string) => /^[\r\n\t\P{Cc}]+$/u.test(key);

/** Not every terminal marks a paste. This finds an unmarked one by its speed, so that its line ends do not send. */
export function guardingPastes(deliver: (key: string) => void): (key: string) => void {
  let held = '';
  let timer: NodeJS.Timeout | undefined;
  function release() {
    const keys = held;
    held = '';
    clearTimeout(timer);
    if (keys) deliver(keys === '\r' ? keys : `${pasteStart}${keys}\x1b[201~`);
  }
  return (key) => {
    if (held ? !isText(key) : key !== '\r') {
      release();
      return deliver(key);
    }
    clearTimeout(timer);
    timer = setTimeout(release, held ? pauseMs.inPaste : pauseMs.afterEnter);
    held += key;
  };
}
