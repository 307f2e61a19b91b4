import { BerthError, ConnectionError, errorOf } from "./errors.js";
import type { ResolvedRequestOptions } from "./generated/client/index.js";
import { isWait, restOf } from "./wait.js";

const firstDelay = 100;
const longestDelay = 3000;

/** Gives a write an idempotency key, unless its caller has. Every attempt then carries the same one. */
export function addKey(request: Request, { query, body }: ResolvedRequestOptions): Request {
  const given = query?.requestId ?? (body as { requestId?: string } | undefined)?.requestId;
  if (request.method !== "GET" && !given && !request.headers.has("Idempotency-Key")) {
    // Pages served over plain HTTP lack randomUUID.
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    request.headers.set("Idempotency-Key", Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(""));
  }
  return request;
}

/** Returns a fetch that tries until it has a whole, successful response, and otherwise throws. */
export function retrying(send: typeof fetch, retryFor: number): typeof fetch {
  return async (input, init) => {
    const request = new Request(input, init);
    const body = request.method === "GET" ? undefined : await request.text();
    const backoff = new Backoff();
    const began = Date.now();
    let giveUp: number | undefined;
    for (;;) {
      const started = Date.now();
      try {
        const resumes = giveUp !== undefined && isWait(request);
        const response = await send(resumes ? restOf(request, started - began) : new Request(request, { body }));
        if (!response.ok) throw await errorOf(response);
        // Read here, so that a reply that breaks off is retried too.
        return new Response(await response.arrayBuffer(), response);
      } catch (cause) {
        const error = transient(cause, request.url, request.signal);
        // A wait that ran for a while was being served, so this outage is a new one.
        const served = isWait(request) && Date.now() - started > retryFor;
        if (giveUp === undefined || served) giveUp = Date.now() + retryFor;
        const pause = backoff.next(error);
        if (Date.now() + pause > giveUp) throw error;
        await sleep(pause, request.signal);
      }
    }
  };
}

/** Returns a failure that another attempt may get past, and throws any other. */
export function transient(cause: unknown, url: string, signal?: AbortSignal): BerthError | ConnectionError {
  signal?.throwIfAborted();
  if (!(cause instanceof BerthError)) return new ConnectionError(url, cause);
  if ([429, 502, 503, 504].includes(cause.code)) return cause;
  throw cause;
}

/** Spaces out attempts. */
export class Backoff {
  #delay = 0;

  /** Returns a longer pause than the last, with jitter, and at least what the server asked for. */
  next(error: BerthError | ConnectionError): number {
    this.#delay = Math.min(Math.max(2 * this.#delay, firstDelay), longestDelay);
    const asked = error instanceof BerthError ? (error.retryAfter ?? 0) : 0;
    return Math.max(asked, this.#delay / 2) + (Math.random() * this.#delay) / 2;
  }
}

export async function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, milliseconds);
    signal?.addEventListener("abort", wake);
  });
  signal?.throwIfAborted();
}
