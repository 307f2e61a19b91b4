import type { AppService } from "@berth/client";
import { pathOf } from "../names";
import { useLoad } from "../state/load";
import { berth } from "../state/session";
import { Diff } from "../ui/diff";
import { ErrorNotice, Loading, Notice } from "../ui/notice";
import { toYAML } from "../ui/yaml";
import { causesOf } from "../words";
import { GuardedDialog } from "../write/guarded";

/** Rolls back to a revision, by default the last good one. */
export function RollbackDialog({ app, revision }: { app: AppService; revision?: number }) {
  const path = pathOf(app);
  const { value: plan, error } = useLoad(async (signal) => {
    // A dry run tells which revision the server would choose, and what would come of it.
    const [before, after] = await Promise.all([
      berth.getAppService({ path, signal }),
      berth.rollbackAppService({ path, body: { revision, validateOnly: true }, signal }),
    ]);
    const chosen = revision ?? after.rollback?.revision ?? 0;
    return { before, after, target: await berth.getRevision({ path: { ...path, revision: chosen }, signal }) };
  }, []);
  return (
    <GuardedDialog
      app={app}
      title={`Roll back ${path.appServiceId}`}
      action="Roll back"
      done="Rolled back"
      disabled={!plan || error !== undefined}
      write={(guard, form) =>
        berth.rollbackAppService({ ...guard, body: { revision: plan?.target.revision, message: form.text("message") } })
      }
    >
      {error !== undefined ? (
        <ErrorNotice title="It cannot be rolled back" error={error} />
      ) : plan ? (
        <>
          <p>
            The spec of <strong>revision {plan.target.revision}</strong> comes back as a new revision, at the present
            scale.
          </p>
          {plan.target.outcome === "FAILED" && (
            <Notice tone="warn" icon="warning" title="That revision failed">
              <p>It is likely to fail again: {causesOf(plan.target.problems)}.</p>
            </Notice>
          )}
          {Boolean(plan.after.rollback?.crossedMigrations?.length) && (
            <Notice tone="warn" icon="warning" title="A migration has run since">
              <p>
                Rolling back does not undo it{plan.after.rollback?.irreversible && ", and it is marked irreversible"}.
                The older code must work with the data as it is now.
              </p>
            </Notice>
          )}
          <div class="card flush">
            <Diff before={toYAML(plan.before)} after={toYAML(plan.after)} />
          </div>
        </>
      ) : (
        <Loading />
      )}
    </GuardedDialog>
  );
}
