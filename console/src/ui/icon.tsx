const circle = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5z";

/** Strokes on a grid of 16. */
const paths = {
  apps: "M2.5 2.5h4.25v4.25H2.5zm6.75 0h4.25v4.25H9.25zM2.5 9.25h4.25v4.25H2.5zm6.75 0h4.25v4.25H9.25z",
  back: "M5.5 3 2.5 6l3 3M2.5 6h7a3.75 3.75 0 0 1 0 7.5H6",
  book: "M8 4.25C7 3 5 2.75 2 3v9.5c3-.25 5 0 6 1.25 1-1.25 3-1.5 6-1.25V3c-3-.25-5 0-6 1.25v9.5",
  check: "m3.5 8.5 3 3 6-7",
  clock: `${circle}M8 4.75V8l2.25 1.5`,
  columns: "M2.5 2.5h11v11h-11zM6.25 2.5v11m3.5-11v11",
  cross: "m4 4 8 8m0-8-8 8",
  edit: "m10.5 2.75 2.75 2.75-7.5 7.5-3.5.75.75-3.5z",
  hidden: "M2 8s2.25-4 6-4 6 4 6 4-2.25 4-6 4-6-4-6-4zM3 13 13 3",
  info: `${circle}M8 7.5V11m0-6v.01`,
  key: "M10.5 2.5a3 3 0 1 0 0 6 3 3 0 0 0 0-6zM8.25 7.75 2.5 13.5m2-2 2 2",
  layers: "M8 2 2 5.25 8 8.5l6-3.25zM2 8.25l6 3.25 6-3.25M2 11l6 3.25L14 11",
  menu: "M2.5 4h11m-11 4h11m-11 4h11",
  out: "M6.5 2.5h-4v11h4M10.5 5l3 3-3 3m3-3H6",
  pause: "M5.5 3.5v9m5-9v9",
  play: "M4.5 2.75v10.5L13 8z",
  plus: "M8 3v10M3 8h10",
  question: "M5.75 6a2.25 2.25 0 1 1 3.5 1.9C8.5 8.4 8 8.75 8 9.75m0 2.5v.01",
  restart: "M13.5 8A5.5 5.5 0 1 1 11.75 4l1.75 1.75m0-3.25v3.25h-3.25",
  scale: "M5 13V3m0 0L2.5 5.5M5 3l2.5 2.5M11 3v10m0 0-2.5-2.5M11 13l2.5-2.5",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zm3.5 8 3 3",
  server: "M2.5 2.5h11v4.5h-11zm0 6.5h11v4.5h-11zM5 4.75v.01m0 6.5v.01",
  spinner: "M8 2.5A5.5 5.5 0 1 1 2.5 8",
  theme: `${circle}M8 1.75v12.5M8 5h5.25M8 8h6.25M8 11h5.25`,
  trash: "M2.5 4.25h11M6 4V2.25h4V4M4 4.5l.5 9.25h7l.5-9.25",
  up: "M8 13V3M4 7l4-4 4 4",
  warning: "M8 2.25 1.75 13.25h12.5zM8 6.5v3m0 1.75v.01",
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}

export function Brand({ href }: { href: string }) {
  return (
    <a class="brand" href={href}>
      <img src="/assets/icon.svg" alt="" width={26} height={26} />
      Berth
    </a>
  );
}
