import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";

export interface Loaded<T> {
  value?: T;
  error?: unknown;
  retry: () => void;
}

const refreshes = signal(0);

/** Has everything on the page loaded again, as after a write or an outage. */
export const refresh = () => void (refreshes.value = refreshes.peek() + 1);

/** The pauses between loads of something that has no watch, in milliseconds. */
export const pace = { changing: 1500, resting: 10_000 };

/**
 * Loads a value, and again whenever an input changes. The last value stays until the next
 * arrives. If `pauseAfter` is given, it says how long to wait before loading once more.
 */
export function useLoad<T>(
  load: (signal: AbortSignal) => Promise<T>,
  inputs: unknown[],
  pauseAfter?: (value: T) => number,
): Loaded<T> {
  const [result, setResult] = useState<{ value?: T; error?: unknown }>({});
  const [attempt, setAttempt] = useState(0);
  const retry = () => setAttempt((n) => n + 1);
  useEffect(() => {
    const call = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    // A hidden tab stops here, and is refreshed when it is shown again.
    const repeatIn = (pause: number) => (timer = setTimeout(() => document.hidden || retry(), pause));
    load(call.signal).then(
      (value) => {
        if (call.signal.aborted) return;
        setResult({ value });
        if (pauseAfter) repeatIn(pauseAfter(value));
      },
      (error: unknown) => {
        if (call.signal.aborted) return;
        setResult(({ value }) => ({ value, error }));
        if (pauseAfter) repeatIn(pace.resting);
      },
    );
    return () => {
      call.abort();
      clearTimeout(timer);
    };
  }, [...inputs, attempt, refreshes.value]);
  return { ...result, retry };
}

type Page<T> = [items: T[] | undefined, nextPageToken: string | undefined];

/** Reads the pages of a list until it ends or has given `limit` items. */
export async function collect<T>(
  limit: number,
  list: (query: { pageSize: number; pageToken?: string }) => Promise<Page<T>>,
) {
  const all: T[] = [];
  let pageToken: string | undefined;
  do {
    const [items = [], next] = await list({ pageSize: Math.min(limit, 1000), pageToken });
    all.push(...items);
    pageToken = next;
  } while (pageToken && all.length < limit);
  return all;
}
