import type { AppService } from "@berth/client";
import { pageOf } from "../../names";
import { lookOf, stateOf, type Tone } from "../../ui/badge";
import { Icon } from "../../ui/icon";
import { Problems } from "../../ui/problems";
import { Time } from "../../ui/time";
import { count } from "../../words";

const headlines: Record<string, string> = {
  PENDING: "is waiting for the cluster",
  PROGRESSING: "is rolling out",
  READY: "is ready",
  SCALED_TO_ZERO: "is scaled to zero, and serves nothing",
  JOBS_ONLY: "has only scheduled jobs",
  DEGRADED: "has lost pods",
  FAILED: "has failed",
  DELETING: "is being deleted",
};

function progressOf({ status, generation = 0, rolloutGeneration = 0 }: AppService) {
  const { observedGeneration = 0, replicas: { desired = 0, updated = 0, available = 0, current = 0 } = {} } =
    status ?? {};
  // Until the cluster has seen a rollout, what it calls updated are the pods of an earlier one.
  const fresh = observedGeneration >= rolloutGeneration ? updated : 0;
  return { seen: observedGeneration >= generation, desired, available, fresh, old: Math.max(current - fresh, 0) };
}

export function Rollout({ app }: { app: AppService }) {
  const state = stateOf(app);
  const [tone, icon] = lookOf(state);
  const { seen, desired, available, fresh, old } = progressOf(app);
  const ready = app.status?.state === "READY";
  const migration = app.status?.preDeploy;
  const lastReport = (
    <>
      last report <Time at={app.status?.reportTime} />
    </>
  );
  const steps = [
    { title: "Stored", done: true, detail: <Time at={app.updateTime} /> },
    { title: "Seen by the cluster", done: seen, detail: seen ? lastReport : "not yet" },
    ...(migration
      ? [
          {
            title: "Migrated",
            done: migration.state === "SUCCEEDED",
            detail: <a href={`${pageOf(app)}/tasks/${migration.task ?? ""}`}>See its output</a>,
          },
        ]
      : []),
    {
      title: "Pods replaced",
      done: ready || (seen && desired > 0 && fresh >= desired && old === 0),
      detail: seen ? `${Math.min(fresh, desired)} of ${desired}` : "not yet",
    },
    { title: "Ready", done: ready, detail: `${count(available, "pod")} available` },
  ];
  const reached = steps.findIndex(({ done }) => !done);
  return (
    <section class="card stack" aria-label="Rollout">
      <h2>
        Revision {app.generation}{" "}
        {app.paused && !ready ? "is held by a pause" : (headlines[state] ?? "is in an unknown state")}
      </h2>
      <ol class="steps">
        {steps.map(({ title, detail }, i) => {
          const done = reached < 0 || i < reached;
          return (
            <li
              class={done ? "good" : i === reached ? tone : "ahead"}
              aria-current={i === reached ? "step" : undefined}
            >
              <span class="marker">{(done || i === reached) && <Icon name={done ? "check" : icon} />}</span>
              <strong>{title}</strong>
              <span class="fine">{detail}</span>
            </li>
          );
        })}
      </ol>
      <Pods
        groups={[
          [tone, fresh, "on this revision"],
          ["quiet", old, "on an earlier revision"],
          ["ahead", Math.max(desired - fresh, 0), "still to start"],
        ]}
      />
      <Problems problems={app.status?.problems} tone={state === "FAILED" ? "bad" : "warn"} />
    </section>
  );
}

/** Up to this many pods each get a cell of their own. */
const mostCells = 40;

function Pods({ groups: all }: { groups: [Tone | "ahead", number, string][] }) {
  const groups = all.filter(([, n]) => n > 0);
  const total = groups.reduce((sum, [, n]) => sum + n, 0);
  if (total === 0) return null;
  return (
    <div class="pods">
      <div class="bar">
        {groups.flatMap(([tone, n]) =>
          total > mostCells ? (
            <span class={tone} style={{ flexGrow: n }} />
          ) : (
            Array.from({ length: n }, () => <span class={tone} />)
          ),
        )}
      </div>
      <ul class="legend">
        {groups.map(([tone, n, meaning]) => (
          <li>
            <span class={`dot ${tone}`} /> {count(n, "pod")} {meaning}
          </li>
        ))}
      </ul>
    </div>
  );
}
