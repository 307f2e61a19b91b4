import type { AppService } from "@berth/client";
import { sentenceCase } from "../words";
import { Icon, type IconName } from "./icon";

export type Tone = "good" | "busy" | "warn" | "bad" | "quiet";
export type Look = [Tone, IconName];

/** The states of every kind of resource, in the order in which they are listed: trouble first. */
const looks: Record<string, Look> = {
  FAILED: ["bad", "cross"],
  CRASHING: ["bad", "cross"],
  REFUSED: ["bad", "cross"],
  DISCONNECTED: ["bad", "cross"],
  DEGRADED: ["warn", "warning"],
  UNKNOWN: ["warn", "question"],
  LOST: ["warn", "question"],
  SKIPPED: ["warn", "warning"],
  AWAITING_APPROVAL: ["warn", "clock"],
  ROLLING_BACK: ["warn", "spinner"],
  ROLLED_BACK: ["warn", "back"],
  PROGRESSING: ["busy", "spinner"],
  ROLLING_OUT: ["busy", "spinner"],
  ROTATING: ["busy", "spinner"],
  RUNNING: ["busy", "spinner"],
  STORED: ["busy", "spinner"],
  PENDING: ["quiet", "clock"],
  STOPPING: ["quiet", "clock"],
  DELETING: ["quiet", "trash"],
  SUPERSEDED: ["quiet", "up"],
  REJECTED: ["quiet", "cross"],
  CANCELLED: ["quiet", "cross"],
  SCALED_TO_ZERO: ["quiet", "pause"],
  JOBS_ONLY: ["quiet", "clock"],
  READY: ["good", "check"],
  SUCCEEDED: ["good", "check"],
  ROTATED: ["good", "check"],
  DELIVERED: ["good", "check"],
  CONNECTED: ["good", "check"],
};

/** A newer server may send a state that has no look yet. */
export const lookOf = (state: string): Look => looks[state] ?? ["quiet", "question"];

/** The API calls an app with no pods ready, but a green badge would say that it serves. */
export function stateOf({ status, spec }: AppService): string {
  if (status?.state !== "READY" || status.replicas?.desired !== 0) return status?.state ?? "UNKNOWN";
  return spec.jobs?.length ? "JOBS_ONLY" : "SCALED_TO_ZERO";
}

/** Counts apps by state. */
export function tally(apps: AppService[]): [string, number][] {
  const order = Object.keys(looks);
  return [...Map.groupBy(apps, stateOf)]
    .sort(([a], [b]) => order.indexOf(a) - order.indexOf(b))
    .map(([state, group]) => [state, group.length]);
}

export function Badge({ state = "UNKNOWN" }: { state: string | undefined }) {
  const [tone, icon] = lookOf(state);
  return (
    <span class={`badge ${tone}`}>
      <Icon name={icon} />
      {sentenceCase(state)}
    </span>
  );
}
