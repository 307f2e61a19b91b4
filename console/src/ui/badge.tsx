import type { AppService, AppServiceStatusState, RevisionOutcome } from "@berth/client";
import { sentenceCase } from "../words";
import { Icon, type IconName } from "./icon";

export type Tone = "good" | "busy" | "warn" | "bad" | "quiet";
export type Look = [Tone, IconName];
type State = AppServiceStatusState | RevisionOutcome;

/** In the order in which states are listed: trouble first. */
const looks: Record<State, Look> = {
  FAILED: ["bad", "cross"],
  DEGRADED: ["warn", "warning"],
  UNKNOWN: ["warn", "question"],
  PROGRESSING: ["busy", "spinner"],
  ROLLING_OUT: ["busy", "spinner"],
  PENDING: ["quiet", "clock"],
  DELETING: ["quiet", "trash"],
  SUPERSEDED: ["quiet", "up"],
  READY: ["good", "check"],
};

/** A newer server may send a state that has no look yet. */
export const lookOf = (state: State): Look => (state in looks ? looks[state] : ["quiet", "question"]);

export const stateOf = (app: AppService) => app.status?.state ?? "UNKNOWN";

/** Counts apps by state. */
export function tally(apps: AppService[]): [AppServiceStatusState, number][] {
  const order = Object.keys(looks);
  return [...Map.groupBy(apps, stateOf)]
    .sort(([a], [b]) => order.indexOf(a) - order.indexOf(b))
    .map(([state, group]) => [state, group.length]);
}

export function Badge({ state }: { state: State }) {
  const [tone, icon] = lookOf(state);
  return (
    <span class={`badge ${tone}`}>
      <Icon name={icon} />
      {sentenceCase(state)}
    </span>
  );
}
