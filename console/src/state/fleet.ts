import { type AppService, BerthError, type Environment, type WatchEvent } from "@berth/client";
import { batch, computed, signal } from "@preact/signals";
import { idOf, pathOf } from "../names";
import { collect } from "./load";
import { berth, signOut } from "./session";

/** Every app that the caller may see, by name; undefined until they have all arrived. */
export const apps = signal<ReadonlyMap<string, AppService>>();
export const environments = signal<Environment[]>();
/** Why what is shown may be out of date, if it may. */
export const outage = signal<{ error: unknown; retrying: boolean }>();

export const sortedApps = computed(() =>
  [...(apps.value ?? [])].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, app]) => app),
);

export const appsByEnvironment = computed(() => Map.groupBy(sortedApps.value, (app) => pathOf(app).environment));

export const findEnvironment = (id: string) => environments.value?.find(({ name }) => idOf(name) === id);

/** How long changes gather before they are drawn, in milliseconds. */
const drawDelay = 100;

/** Fleet keeps the signals above up to date, from one watch. */
class Fleet {
  #known = new Map<string, AppService>();
  #cursor: string | undefined;
  #whole = false;
  #draw: ReturnType<typeof setTimeout> | undefined;

  async follow(signal: AbortSignal): Promise<void> {
    const onRetry = (error: unknown) => (outage.value = { error, retrying: true });
    try {
      for await (const event of berth.watchAppServices({
        path: { environment: "-" },
        query: { cursor: this.#cursor },
        signal,
        onRetry,
      })) {
        this.#take(event);
        // Environments have no watch, so they are read again at the pace of the bookmarks.
        if (event.type === "BOOKMARK") void loadEnvironments(signal);
      }
    } catch (error) {
      if (error instanceof BerthError && error.reason === "CURSOR_EXPIRED") {
        // What is drawn stays until all apps have arrived again.
        this.#known.clear();
        this.#cursor = undefined;
        this.#whole = false;
        return this.follow(signal);
      }
      if (signal.aborted) return;
      // In mid-stream this comes as a last line, and not as the status that the session looks out for.
      if (error instanceof BerthError && error.code === 401) signOut({ expired: true });
      else outage.value = { error, retrying: false };
    }
  }

  /** Shows the answer to a write at once, unless the watch has been quicker. */
  offer(app: AppService) {
    const known = this.#known.get(app.name ?? "");
    if (this.#whole && (app.generation ?? 0) > (known?.generation ?? 0)) {
      this.#known.set(app.name ?? "", app);
      apps.value = new Map(this.#known);
    }
  }

  close() {
    clearTimeout(this.#draw);
    batch(() => (apps.value = environments.value = outage.value = undefined));
  }

  #take({ type, appService: app, cursor }: WatchEvent) {
    this.#cursor = cursor;
    outage.value = undefined;
    const name = app?.name ?? "";
    if (type === "CHANGED" && app) this.#known.set(name, app);
    else if (type === "DELETED" && this.#known.get(name)?.uid === app?.uid) this.#known.delete(name);
    else if (type === "BOOKMARK" && !this.#whole) this.#whole = true;
    else return;
    this.#draw ??= setTimeout(() => {
      this.#draw = undefined;
      if (this.#whole) apps.value = new Map(this.#known);
    }, drawDelay);
  }
}

async function loadEnvironments(signal: AbortSignal) {
  try {
    environments.value = await collect(Infinity, async (query) => {
      const page = await berth.listEnvironments({ query, signal });
      return [page.environments, page.nextPageToken];
    });
  } catch (error) {
    if (!signal.aborted) outage.value ??= { error, retrying: true };
  }
}

let fleet: Fleet | undefined;

export const offer = (app: AppService) => fleet?.offer(app);

/**
 * Follows the fleet until the result is called. A browser opens at most six HTTP/1.1
 * connections to a host, for all tabs together, so a hidden tab gives its own up.
 */
export function followFleet(): () => void {
  const mine = (fleet = new Fleet());
  let connection = new AbortController();
  const connectIfVisible = () => {
    connection.abort();
    connection = new AbortController();
    if (document.hidden) return;
    void mine.follow(connection.signal);
    void loadEnvironments(connection.signal);
  };
  connectIfVisible();
  document.addEventListener("visibilitychange", connectIfVisible);
  return () => {
    document.removeEventListener("visibilitychange", connectIfVisible);
    connection.abort();
    mine.close();
  };
}
