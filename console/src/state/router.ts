import { signal } from "@preact/signals";

/** The page's address. All that a page shows follows from it, so any page can be shared. */
export const url = signal(new URL(location.href));

export function navigate(to: string, { replace = false } = {}) {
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

export const query = (name: string) => url.value.searchParams.get(name) ?? "";

/** Has plain clicks on the console's own links change the page without loading it. */
export function followLinks() {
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
