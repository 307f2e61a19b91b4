import { BerthError, type ConnectionError } from "./errors.js";
import type { Client } from "./generated/client/index.js";
import type { ErrorResponse, LogLine } from "./generated/types.gen.js";
import { lines } from "./lines.js";
import { idsOf, type Name } from "./names.js";
import { Backoff, sleep, transient } from "./retry.js";

export interface LogOptions {
  path: { environment: string; appServiceId: string } | Name;
  query?: {
    /** Stay open for new lines and new pods. */
    follow?: boolean;
    /** How many of each container's last lines to begin with, or -1 for all. The default is 100, or all with `since`. */
    tail?: number;
    /** An age such as `15m`, or a time such as `2026-01-31T12:00:00Z`. */
    since?: string;
    instance?: string;
    container?: string;
    /** Read each container's last run that has ended, as after a crash. */
    previous?: boolean;
    revision?: number;
    task?: string;
    contains?: string;
    /** Go on after the line that had this cursor. */
    cursor?: string;
  };
  signal?: AbortSignal;
  /** Hears of each failure that the stream goes on after. */
  onRetry?: (error: BerthError | ConnectionError) => void;
  /** Is called each time that the stream has connected, even if there is no line to yield. */
  onOpen?: () => void;
}

const path = "/v1/environments/{environment}/appServices/{appServiceId}:logs";

export async function* logs(
  client: Client,
  send: typeof fetch,
  retryFor: number,
  options: LogOptions,
): AsyncGenerator<LogLine, void> {
  const { signal, onRetry, onOpen } = options;
  const { baseUrl, auth } = client.getConfig();
  const query = { ...options.query };
  let backoff = new Backoff();
  let begun = false;
  let giveUp: number | undefined;
  for (;;) {
    const url = client.buildUrl({ baseUrl, url: path, path: idsOf(path, options.path), query });
    const token = typeof auth === "function" ? await auth({ type: "http", scheme: "bearer" }) : auth;
    const request = new Request(url, { headers: token ? { Authorization: `Bearer ${token}` } : {} });
    let served = false;
    try {
      for await (const text of lines(send, request, signal)) {
        const line = JSON.parse(text) as LogLine | ErrorResponse;
        if ("error" in line) throw new BerthError(line.error);
        query.cursor = line.cursor;
        if (!served) onOpen?.();
        [backoff, giveUp, begun, served] = [new Backoff(), undefined, true, true];
        if (line.text !== undefined || line.notice) yield line;
      }
      // A follow of the whole app has no end, so this one is a proxy's.
      if (query.follow && !query.instance && !query.task && !query.revision) throw new Error("the stream ended");
      return;
    } catch (cause) {
      const reason = cause instanceof BerthError ? cause.reason : undefined;
      if (!begun && (reason === "CLUSTER_DISCONNECTED" || reason === "RATE_LIMITED")) throw cause;
      // The token ran out during the stream, and its source may have another.
      const expired = served && cause instanceof BerthError && cause.code === 401 && typeof auth === "function";
      const error = expired ? cause : transient(cause, url, signal);
      giveUp ??= Date.now() + retryFor;
      if (Date.now() >= giveUp && !(begun && query.follow)) throw error;
      onRetry?.(error);
      await sleep(backoff.next(error), signal);
    }
  }
}
