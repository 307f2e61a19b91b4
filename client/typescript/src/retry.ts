import { BerthError, ConnectionError, errorOf } from "./errors.js";
import type { ResolvedRequestOptions } from "./generated/client/index.js";
import { isWait, timeLeft, withTimeout } from "./wait.js";

const firstDelay = 100;
const longestDelay = 3000;
/** How long a wait must have run for its failure to count as a cut, and not as an outage. */
const servedAfter = 1000;
/** A timer that is set for longer fires at once. */
const longestTimer = 2 ** 31 - 1;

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
export function retrying(send: typeof fetch, retryFor: number, answerWithin: number): typeof fetch {
  return async (input, init) => {
    const request = new Request(input, init);
    const body = request.method === "GET" ? undefined : await request.text();
    let backoff = new Backoff();
    const began = Date.now();
    let giveUp: number | undefined;
    for (;;) {
      const started = Date.now();
      const left = isWait(request) ? timeLeft(request, started - began) : 0;
      const silence = new AbortController();
      const timer = setTimeout(() => silence.abort(), Math.min(left + answerWithin, longestTimer));
      try {
        const resumes = giveUp !== undefined && isWait(request);
        const attempt = resumes ? withTimeout(request, left) : new Request(request, { body });
        const response = await send(attempt, { signal: AbortSignal.any([request.signal, silence.signal]) });
        if (!response.ok) throw await errorOf(response);
        // Read here, so that a reply that breaks off is retried too.
        return new Response(await response.arrayBuffer(), response);
      } catch (cause) {
        // A cluster may be away for long.
        if (cause instanceof BerthError && cause.reason === "CLUSTER_DISCONNECTED") throw cause;
        const error = transient(cause, request.url, request.signal);
        // A proxy may cut a wait again and again. That is no outage, for as long as the wait has time left.
        const served = left > 0 && Date.now() - started > servedAfter;
        if (giveUp === undefined || served) [backoff, giveUp] = [new Backoff(), Date.now() + retryFor];
        const pause = backoff.next(error);
        if (Date.now() + pause > giveUp) throw error;
        await sleep(pause, request.signal);
      } finally {
        clearTimeout(timer);
      }
    }
  };
}

/** Returns a failure that another attempt may get past, and throws any other. */
export function transient(cause: unknown, url: string, signal?: AbortSignal): BerthError | ConnectionError {
  signal?.throwIfAborted();
  if (!(cause instanceof BerthError)) return new ConnectionError(url, cause);
  if ([408, 429, 502, 503, 504].includes(cause.code)) return cause;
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
