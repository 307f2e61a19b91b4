import { errorOf } from "./errors.js";

/** Three missed bookmarks, in milliseconds. A connection that is silent for so long is dead. */
const longestSilence = 45_000;

/** Yields the whole lines of a response, and throws if that breaks off. */
export async function* lines(send: typeof fetch, request: Request, signal?: AbortSignal): AsyncGenerator<string, void> {
  const connection = new AbortController();
  const hangUp = () => connection.abort();
  const unlessSilent = <T>(answer: Promise<T>) => {
    const timer = setTimeout(hangUp, longestSilence);
    return answer.finally(() => clearTimeout(timer));
  };
  signal?.throwIfAborted();
  signal?.addEventListener("abort", hangUp);
  try {
    const response = await unlessSilent(send(request, { signal: connection.signal }));
    if (!response.ok || !response.body) throw await errorOf(response);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = ""; ;) {
      const { done, value } = await unlessSilent(reader.read());
      if (done && rest) throw new Error("the stream ended within a line");
      if (done) return;
      const whole = (rest + value).split("\n");
      rest = whole.pop() ?? "";
      for (const line of whole) {
        signal?.throwIfAborted();
        yield line;
      }
    }
  } finally {
    signal?.removeEventListener("abort", hangUp);
    hangUp();
  }
}
