import { type RefObject, useCallback, useEffect, useRef, useState } from 'react';

const nearEndPx = 24;
/** How long after a wheel turn or a key the scrolling still counts as the user's. */
const gestureMs = 400;

/**
 * Keeps a scroller at its end as its content grows, until the user scrolls away. The position alone cannot tell that,
 * as the virtual list moves it too. It follows again whenever `trigger` changes, and lets go while a panel
 * that the user has opened further up `isOpen`.
 */
export function useFollow(scroller: RefObject<HTMLElement | null>, trigger: unknown, isOpen = false) {
  const [following, setFollowing] = useState(true);
  const isFollowing = useRef(true);

  const follow = useCallback(() => {
    isFollowing.current = true;
    setFollowing(true);
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [scroller]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: it is the trigger
  useEffect(follow, [follow, trigger]);
  useEffect(() => {
    if (!isOpen || !isFollowing.current) return undefined;
    isFollowing.current = false;
    setFollowing(false);
    return follow;
  }, [follow, isOpen]);

  useEffect(() => {
    const element = scroller.current;
    if (!element) return undefined;
    let [gestureUntil, unfoldingUntil, lastTop] = [0, 0, 0];
    const atEnd = () => element.scrollHeight - element.scrollTop - element.clientHeight < nearEndPx;
    const set = (value: boolean) => {
      isFollowing.current = value;
      setFollowing(value);
    };
    const stop = new AbortController();
    const on = (target: EventTarget, names: string[], listener: (event: Event) => void) => {
      for (const name of names) target.addEventListener(name, listener, { signal: stop.signal, passive: true });
    };

    on(element, ['wheel', 'touchmove', 'keydown'], () => {
      gestureUntil = performance.now() + gestureMs;
    });
    on(element, ['pointerdown'], () => {
      gestureUntil = Number.POSITIVE_INFINITY;
    });
    on(window, ['pointerup', 'pointercancel', 'blur'], () => {
      gestureUntil = Math.min(gestureUntil, performance.now());
    });
    // A row that the user unfolds stays where it is.
    on(element, ['click'], ({ target }) => {
      if ((target as Element).closest('[aria-expanded]')) unfoldingUntil = performance.now() + gestureMs;
    });
    on(element, ['scroll'], () => {
      const movedUp = element.scrollTop < lastTop;
      lastTop = element.scrollTop;
      if (movedUp && performance.now() < gestureUntil && element.scrollHeight - lastTop - element.clientHeight > 2)
        set(false);
      else if (!movedUp && atEnd()) set(true);
    });

    const resizes = new ResizeObserver(() => {
      if (performance.now() < unfoldingUntil) set(atEnd());
      else if (isFollowing.current) element.scrollTop = element.scrollHeight;
    });
    for (const watched of [element, ...element.children]) resizes.observe(watched);
    return () => {
      stop.abort();
      resizes.disconnect();
    };
  }, [scroller]);

  return { following, follow };
}
