import { signal } from "@preact/signals";

/** The page's address. All that a page shows follows from it, so any page can be shared. */
export const url = signal(new URL(location.href));

/** Where the person was on a page when they left it. */
export interface Place {
  scrollY: number;
  /** The address of the link that had the focus. */
  link?: string;
}

/** Returns the place that Back or Forward has returned to, if either has. */
export const formerPlace = () => history.state as Place | null;

export function navigate(to: string, { replace = false } = {}) {
  if (!replace) {
    const place: Place = { scrollY, link: document.activeElement?.getAttribute("href") ?? undefined };
    history.replaceState(place, "");
  }
  history[replace ? "replaceState" : "pushState"](null, "", to);
  url.value = new URL(location.href);
}

/** Returns the present address with other parameters. An empty value removes one. */
export function withQuery(changes: Record<string, string>): string {
  const next = new URL(url.value);
  for (const [name, value] of Object.entries(changes)) {
    if (value) next.searchParams.set(name, value);
    else next.searchParams.delete(name);
  }
  return next.pathname + next.search;
}

/** Changes parameters of the address without adding to the browser's history. */
export const setQuery = (changes: Record<string, string>) => navigate(withQuery(changes), { replace: true });

export const query = (name: string) => url.value.searchParams.get(name) ?? "";

/** Has plain clicks on the console's own links change the page without loading it. */
export function followLinks() {
  // The browser would scroll before the page is drawn.
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => (url.value = new URL(location.href)));
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const modified = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
    if (link?.origin === location.origin && !link.target && !link.hash && !modified) {
      event.preventDefault();
      navigate(link.href);
    }
  });
}
