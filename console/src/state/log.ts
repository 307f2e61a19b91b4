import type { LogLine, LogOptions } from "@berth/client";
import { useEffect, useState } from "preact/hooks";
import type { AppPath } from "../names";
import { berth } from "./session";

export type LogQuery = NonNullable<LogOptions["query"]>;

/** The most lines that a page keeps. */
export const mostLines = 100_000;
/** How long lines gather before they are drawn, in milliseconds. */
const drawDelay = 150;

export interface Log {
  lines: LogLine[];
  /** How many earlier lines were let go. */
  dropped: number;
  state: "connecting" | "open" | "cut" | "ended" | "failed";
  error?: unknown;
}

const nothingYet: Log = { lines: [], dropped: 0, state: "connecting" };

/** Reads a log for as long as it is on the page. A hidden tab gives up its connection, and later goes on from its cursor. */
export function useLog(path: AppPath, query: LogQuery, attempt: number): Log {
  const [shown, show] = useState(nothingYet);
  useEffect(() => {
    let log = nothingYet;
    let fresh: LogLine[] = [];
    let cursor: string | undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    let connection = new AbortController();

    function draw() {
      const all = log.lines.concat(fresh);
      log = { ...log, lines: all.slice(-mostLines), dropped: log.dropped + Math.max(all.length - mostLines, 0) };
      [fresh, timer] = [[], undefined];
      show(log);
    }

    function update(state: Log["state"], error?: unknown) {
      if (state !== log.state) log = { ...log, state, error };
      timer ??= setTimeout(draw, drawDelay);
    }

    async function read(signal: AbortSignal) {
      const onRetry = (error: unknown) => update("cut", error);
      const onOpen = () => update("open");
      try {
        for await (const line of berth.streamLogs({ path, query: { ...query, cursor }, signal, onRetry, onOpen })) {
          cursor = line.cursor ?? cursor;
          // A cursor can be far longer than its line.
          fresh.push({ ...line, cursor: undefined });
          update("open");
        }
        update("ended");
      } catch (error) {
        if (!signal.aborted) update("failed", error);
      }
    }

    function connect() {
      connection.abort();
      connection = new AbortController();
      if (!document.hidden && log.state !== "ended") void read(connection.signal);
    }

    show(log);
    connect();
    document.addEventListener("visibilitychange", connect);
    return () => {
      document.removeEventListener("visibilitychange", connect);
      connection.abort();
      clearTimeout(timer);
    };
  }, [JSON.stringify([path, query]), attempt]);
  return shown;
}
