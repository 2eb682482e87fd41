/** While keys come faster than this, a stream is drawn only now and then, just after one of them. */
const typingMs = 400;
const longestHoldMs = 5000;

/**
 * Keeps the drawing of a stream out of the way of keystrokes. `deliver` gets every event, in order. One that `canWait` may be
 * held back for a moment.
 */
export function paceAroundTyping<Event>(deliver: (event: Event) => void, canWait: (event: Event) => boolean) {
  const held: Event[] = [];
  let pause: number | undefined;
  let flushedMs = 0;
  const flush = () => {
    flushedMs = performance.now();
    for (const event of held.splice(0)) deliver(event);
  };
  window.addEventListener('input', () => {
    // While anything is animated, a key has to wait for the next frame.
    document.body.classList.add('typing');
    clearTimeout(pause);
    pause = window.setTimeout(() => {
      pause = undefined;
      document.body.classList.remove('typing');
      flush();
    }, typingMs);
    if (performance.now() - flushedMs > longestHoldMs) requestAnimationFrame(() => setTimeout(flush));
  });
  return (event: Event) => {
    held.push(event);
    if (pause === undefined || !canWait(event)) flush();
  };
}
