import { useEffect, useState } from "preact/hooks";

export interface Loaded<T> {
  value?: T;
  error?: unknown;
  retry: () => void;
}

/** Loads a value, and again whenever an input changes. The last value stays until the next arrives. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[]): Loaded<T> {
  const [result, setResult] = useState<{ value?: T; error?: unknown }>({});
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    const call = new AbortController();
    load(call.signal).then(
      (value) => call.signal.aborted || setResult({ value }),
      (error: unknown) => call.signal.aborted || setResult(({ value }) => ({ value, error })),
    );
    return () => call.abort();
  }, [...inputs, attempt]);
  return { ...result, retry: () => setAttempt(attempt + 1) };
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
