import type { AppService, Environment } from "@berth/client";
import { canChange } from "../state/access";
import { Action } from "../write/action";
import { DeleteDialog, ImageDialog, PauseDialog, RestartDialog, ResumeDialog, ScaleDialog } from "./verbs";
import { RollbackDialog } from "./rollback";

/** The buttons at the top of an app's page, for a deployer. A freeze leaves only those that it allows. */
export function Actions({ app, environment }: { app: AppService; environment: Environment }) {
  const failed = app.status?.state === "FAILED" && Boolean(app.status.readyGeneration);
  const thawed = canChange(environment);
  return (
    <>
      {app.paused && (
        <Action icon="play" primary dialog={<ResumeDialog app={app} />}>
          Resume
        </Action>
      )}
      {thawed && (
        <Action icon="restart" dialog={<RestartDialog app={app} />}>
          Restart
        </Action>
      )}
      <Action icon="scale" dialog={<ScaleDialog app={app} />}>
        Scale
      </Action>
      <Action icon="back" primary={failed && !app.paused} dialog={<RollbackDialog app={app} />}>
        Roll back
      </Action>
      {thawed && (
        <Action icon="edit" primary={!failed && !app.paused} dialog={<ImageDialog app={app} />}>
          Change image
        </Action>
      )}
    </>
  );
}

/** The buttons that are seldom needed. */
export function RareActions({ app, environment }: { app: AppService; environment: Environment }) {
  return (
    <div class="row">
      {!app.paused && (
        <Action icon="pause" dialog={<PauseDialog app={app} />}>
          Pause
        </Action>
      )}
      {canChange(environment) && (
        <Action icon="trash" dialog={<DeleteDialog app={app} />}>
          Delete
        </Action>
      )}
    </div>
  );
}
