import type { LogLine } from "@berth/client";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { AppPath } from "../names";
import { type Log, type LogQuery, mostLines, useLog } from "../state/log";
import { query, setQuery } from "../state/router";
import { count } from "../words";
import { ErrorNotice, messageOf } from "./notice";
import { Search } from "./search";
import { useVirtualRows } from "./virtual";

interface Props {
  path: AppPath;
  which: LogQuery;
  /** Controls that choose which lines to read. */
  children?: ComponentChildren;
}

/** A live log, with a search of the lines that it has read. */
export function LogView({ path, which, children }: Props) {
  const [attempt, setAttempt] = useState(0);
  const log = useLog(path, which, attempt);
  const sought = query("q").toLowerCase();
  const found = useMemo(
    // A notice says that lines are missing, and one of those might have matched.
    () => (sought ? log.lines.filter(({ text }) => text?.toLowerCase().includes(sought) ?? true) : log.lines),
    [log.lines, sought],
  );
  return (
    <section class="card flush" aria-label="Logs">
      <div class="toolbar">
        <Search label="Search the log" placeholder="Text in a line" onInput={(q) => setQuery({ q })} />
        {children}
      </div>
      {log.state === "failed" && (
        <ErrorNotice title="Could not read the log" error={log.error} retry={() => setAttempt(attempt + 1)} />
      )}
      <Lines lines={found} dropped={sought ? 0 : log.dropped} />
      <p class="toolbar pages muted">
        <span class="grow">
          {sought && `${found.length.toLocaleString("en")} of `}
          {count(log.lines.length, "line")}
          {log.dropped > 0 && `. This page keeps only the last ${mostLines.toLocaleString("en")}`}
        </span>
        <span role="status">{describe(log)}</span>
      </p>
    </section>
  );
}

function describe({ state, error }: Log): string {
  if (state === "cut") return `Reconnecting, and no line will be lost. ${messageOf(error)}`;
  return { connecting: "Connecting", open: "Live", ended: "End of the log", failed: "Stopped" }[state];
}

/** It matches `.log` in the style sheet. */
const lineHeight = 20;

function Lines({ lines, dropped }: { lines: LogLine[]; dropped: number }) {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualRows(scroller, lines.length, lineHeight);
  const view = useRef({ atEnd: true, dropped });
  // At the end, the view follows new lines. Anywhere else it stays on the lines that are being read.
  useLayoutEffect(() => {
    const element = scroller.current;
    if (element && view.current.atEnd) element.scrollTop = element.scrollHeight;
    else if (element) element.scrollTop -= Math.max(dropped - view.current.dropped, 0) * lineHeight;
    view.current.dropped = dropped;
  }, [lines]);
  return (
    <div
      ref={scroller}
      class="log"
      role="log"
      aria-label="Output"
      aria-live="off"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) =>
        (view.current.atEnd = scrollTop + clientHeight >= scrollHeight - lineHeight)
      }
    >
      <div style={{ height: `${rows.getTotalSize()}px` }}>
        {rows.getVirtualItems().map(({ index, start }) => (
          <Line key={index + dropped} top={start} line={lines[index] ?? {}} />
        ))}
      </div>
    </div>
  );
}

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** Leaves out colour codes, and replaces any other character that could hide or reorder text. */
const printable = (text: string) =>
  text.replace(/\p{Cc}\[[\d;]*m|\r$/gu, "").replace(/(?!\t)[\p{Cc}\p{Bidi_Control}]/gu, "\uFFFD");

function Line({ top, line: { time, instance, text = "", notice, truncated } }: { top: number; line: LogLine }) {
  return (
    <p style={{ top: `${top}px` }}>
      {time && <span title={time}>{clock.format(new Date(time))}</span>}
      {instance && <span title={instance}>{instance.slice(-5)}</span>}
      {notice ? <em>{notice}</em> : printable(text)}
      {truncated && <em> The rest of this line is left out.</em>}
    </p>
  );
}
