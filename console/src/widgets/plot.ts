import uPlot from "uplot";

export interface Series {
  /** In seconds since 1970. */
  times: number[];
  values: (number | null)[];
}

const height = 150;

/** Puts a plot of values over time in an element, with a dashed line at each limit. */
export function mountPlot(parent: HTMLElement, limits: number[]) {
  // A canvas cannot read the theme's variables, so the element lends it two resolved colours.
  const ink = () => getComputedStyle(parent).color;
  const accent = () => getComputedStyle(parent).caretColor;
  const axis: uPlot.Axis = { stroke: ink, grid: { stroke: "#8884", width: 1 }, ticks: { show: false } };
  const plot = new uPlot(
    {
      width: parent.clientWidth,
      height,
      legend: { show: false },
      cursor: { show: false },
      axes: [axis, { ...axis, values: (_, ticks) => ticks.map((tick) => String(Number(tick.toPrecision(3)))) }],
      series: [
        {},
        { stroke: accent, width: 2, points: { show: true, fill: accent } },
        ...limits.map(() => ({ stroke: "#e5484d", dash: [6, 4], points: { show: false } })),
      ],
    },
    undefined,
    parent,
  );
  const resizes = new ResizeObserver(() => plot.setSize({ width: parent.clientWidth, height }));
  resizes.observe(parent);
  return {
    show: ({ times, values }: Series) =>
      plot.setData([times, values, ...limits.map((limit) => times.map(() => limit))]),
    destroy() {
      resizes.disconnect();
      plot.destroy();
    },
  };
}
