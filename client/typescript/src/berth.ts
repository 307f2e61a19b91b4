import { createClient } from "./generated/client/index.js";
import { Operations } from "./generated/sdk.gen.js";
import type { LogLine } from "./generated/types.gen.js";
import { type LogOptions, logs } from "./logs.js";
import { idsOf } from "./names.js";
import { addKey, retrying } from "./retry.js";
import { pinningWaits } from "./wait.js";
import { watch, type WatchEvent, type WatchOptions } from "./watch.js";

export interface Config {
  /** Where the REST API is, such as `https://berth.example.com`. */
  url: string;
  /** The bearer token, or a function that is asked for it before each call. */
  token?: string | (() => string | undefined | Promise<string | undefined>);
  /** How long a call goes on trying after its first failure, in milliseconds: 30,000 by default. */
  retryFor?: number;
  /** How long an attempt may go unanswered, in milliseconds: 60,000 by default. A wait has its timeout on top. */
  answerWithin?: number;
  /** Replaces the global `fetch`. */
  fetch?: typeof fetch;
}

/** A client of Berth's API. A call rejects with a `BerthError` or a `ConnectionError`. */
export class Berth extends Operations {
  readonly #fetch: typeof fetch;
  readonly #retryFor: number;

  constructor({ url, token, retryFor = 30_000, answerWithin = 60_000, fetch = globalThis.fetch }: Config) {
    if (!/^https?:\/\//.test(url)) {
      throw new TypeError(`url must start with http:// or https://, and is ${JSON.stringify(url)}`);
    }
    const client = createClient({
      baseUrl: url,
      auth: token,
      fetch: pinningWaits(retrying(fetch, retryFor, answerWithin)),
      throwOnError: true,
      // This is the one hook that runs before the URL is built.
      requestValidator: (data) => {
        const call = data as { url: string; path?: object };
        call.path = idsOf(call.url, call.path);
        return Promise.resolve();
      },
    });
    client.interceptors.request.use(addKey);
    super({ client });
    this.#fetch = fetch;
    this.#retryFor = retryFor;
  }

  /**
   * Yields the latest state of every app that changes. When the connection breaks
   * it resumes from the last cursor, until `signal` aborts or the loop is left.
   *
   * After `CURSOR_EXPIRED`, drop what you know and watch again with no cursor.
   */
  watchAppServices(options: WatchOptions): AsyncGenerator<WatchEvent, void> {
    return watch(this.client, this.#fetch, options);
  }

  /**
   * Yields an app's log lines, and the notices of any that are missing. When the connection to the
   * server or to the cluster breaks it resumes from the last cursor, so no line is lost or repeated.
   * A cluster that is away from the start is an error at once.
   */
  streamLogs(options: LogOptions): AsyncGenerator<LogLine, void> {
    return logs(this.client, this.#fetch, this.#retryFor, options);
  }
}
