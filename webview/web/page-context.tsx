import { type ComponentProps, createContext, type MouseEvent, use, useSyncExternalStore } from 'react';
import type { Page } from './page';
import { addressOf, type PageState, type Route } from './page-state';

export const PageContext = createContext<Page | undefined>(undefined);

export const usePage = () => use(PageContext) as Page;

export function usePageState<Part>(select: (state: PageState) => Part): Part {
  const { store } = usePage();
  return useSyncExternalStore(store.subscribe, () => select(store.state));
}

/** A real link, which can be opened in a new tab. A plain click loads no page. */
export function RouteLink({ to, ...props }: ComponentProps<'a'> & { to: Route }) {
  const page = usePage();
  function follow(event: MouseEvent) {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    page.go(to);
  }
  return <a href={addressOf(to)} onClick={follow} {...props} />;
}
