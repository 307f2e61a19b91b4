import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from "@tanstack/virtual-core";
import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** Tells which rows of a long list are in view, so that only those need be drawn. */
export function useVirtualRows(scroller: RefObject<HTMLElement | null>, count: number, rowHeight: number) {
  const [, redraw] = useState({});
  const options = {
    count,
    overscan: 20,
    estimateSize: () => rowHeight,
    getScrollElement: () => scroller.current,
    onChange: () => redraw({}),
    scrollToFn: elementScroll,
    observeElementOffset,
    observeElementRect,
  };
  const [rows] = useState(() => new Virtualizer<HTMLElement, HTMLElement>(options));
  rows.setOptions(options);
  // These two are the library's interface for frameworks.
  useLayoutEffect(() => rows._didMount(), []);
  useLayoutEffect(() => rows._willUpdate());
  return rows;
}
