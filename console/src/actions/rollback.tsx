import { pathOf } from "../names";
import { useLoad } from "../state/load";
import { berth } from "../state/session";
import { Diff } from "../ui/diff";
import { ErrorNotice, Loading } from "../ui/notice";
import { toYAML } from "../ui/yaml";
import { noteOf } from "./dialog";
import { type ActionProps, GuardedDialog } from "./guarded";

/** Rolls back to a revision, by default the last good one. */
export function RollbackDialog({ revision, ...props }: ActionProps & { revision?: number }) {
  const { app } = props;
  const path = pathOf(app);
  // A dry run tells which revision the server would choose, and what would come of it.
  const { value: result, error } = useLoad(
    (signal) => berth.rollbackAppService({ path, body: { revision, validateOnly: true }, signal }),
    [app.etag],
  );
  const target = revision ?? result?.rollback?.revision;
  return (
    <GuardedDialog
      {...props}
      title={`Roll back ${path.appServiceId}`}
      action="Roll back"
      disabled={!result || error !== undefined}
      write={(guard, form) => berth.rollbackAppService({ ...guard, body: { revision: target, message: noteOf(form) } })}
    >
      {error !== undefined ? (
        <ErrorNotice title="It cannot be rolled back" error={error} />
      ) : result ? (
        <>
          <p>
            The spec of <strong>revision {target}</strong> comes back as a new revision, at the present scale.
          </p>
          <div class="card flush">
            <Diff before={toYAML(app)} after={toYAML(result)} />
          </div>
        </>
      ) : (
        <Loading />
      )}
    </GuardedDialog>
  );
}
