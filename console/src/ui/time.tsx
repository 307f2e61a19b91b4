import { signal } from "@preact/signals";

const now = signal(Date.now());
setInterval(() => (now.value = Date.now()), 15_000);

const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const absolute = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

function ago(time: Date): string {
  const minutes = Math.floor((now.value - time.getTime()) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return relative.format(-minutes, "minute");
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? relative.format(-hours, "hour") : relative.format(-Math.floor(hours / 24), "day");
}

export function Time({ at, exact = false }: { at: string | undefined; exact?: boolean }) {
  if (!at) return null;
  const time = new Date(at);
  return (
    <time dateTime={at} title={absolute.format(time)}>
      {exact ? absolute.format(time) : ago(time)}
    </time>
  );
}
