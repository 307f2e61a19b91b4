import { BerthError, type ConnectionError } from "./errors.js";
import type { Client } from "./generated/client/index.js";
import type { ErrorResponse, WatchAppServicesResponse } from "./generated/types.gen.js";
import { lines } from "./lines.js";
import { idsOf, type Name } from "./names.js";
import { Backoff, sleep, transient } from "./retry.js";

export type WatchEvent = WatchAppServicesResponse;

export interface WatchOptions {
  /** The id of the environment, or `-` for all. */
  path: { environment: string } | Name;
  query?: {
    /** Where to go on from. With none, the watch starts with every app's present state and then a bookmark. */
    cursor?: string;
    /** Watch only the app with this id. */
    appService?: string;
    /** A filter, as for a list. */
    filter?: string;
  };
  signal?: AbortSignal;
  /** Hears of each failure that the watch goes on after. */
  onRetry?: (error: BerthError | ConnectionError) => void;
}

const route = "/v1/environments/{environment}/appServices:watch";

export async function* watch(
  client: Client,
  send: typeof fetch,
  options: WatchOptions,
): AsyncGenerator<WatchEvent, void> {
  const { path, signal, onRetry } = options;
  const { baseUrl, auth } = client.getConfig();
  const query = { ...options.query };
  let backoff = new Backoff();
  for (;;) {
    const url = client.buildUrl({ baseUrl, url: route, path: idsOf(route, path), query });
    const token = typeof auth === "function" ? await auth({ type: "http", scheme: "bearer" }) : auth;
    const request = new Request(url, { headers: token ? { Authorization: `Bearer ${token}` } : {} });
    let served = false;
    try {
      for await (const line of lines(send, request, signal)) {
        const event = JSON.parse(line) as WatchEvent | ErrorResponse;
        if ("error" in event) throw new BerthError(event.error);
        query.cursor = event.cursor;
        backoff = new Backoff();
        served = true;
        yield event;
      }
      throw new Error("the stream ended");
    } catch (cause) {
      // The token ran out during the stream, and its source may have another.
      const expired = served && cause instanceof BerthError && cause.code === 401 && typeof auth === "function";
      const error = expired ? cause : transient(cause, url, signal);
      onRetry?.(error);
      await sleep(backoff.next(error), signal);
    }
  }
}
