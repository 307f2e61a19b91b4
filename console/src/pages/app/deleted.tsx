import { BerthError, type Environment } from "@berth/client";
import { type AppPath, nameOf } from "../../names";
import { canChange, needsApproval } from "../../state/access";
import { offer } from "../../state/fleet";
import { berth } from "../../state/session";
import { Heading } from "../../ui/heading";
import { Await } from "../../ui/notice";
import { Timeline } from "../../ui/timeline";
import { Action } from "../../write/action";
import type { Keyed } from "../../write/attempt";
import { Dialog } from "../../write/dialog";
import type { Form } from "../../write/field";
import { trailOf } from "../environments";
import { NotFound } from "../not-found";
import { useEvents } from "./history";

/** The page of an app that is not there. If it once was, its history says who deleted it. */
export function DeletedApp({ path, environment }: { path: AppPath; environment: Environment }) {
  const history = useEvents(path, 50, []);
  if (history.error instanceof BerthError && history.error.reason === "NOT_FOUND") return <NotFound what="app" />;
  return (
    <Await loaded={history} what="the history">
      {(events) =>
        events.some(({ type }) => type === "DELETED") ? (
          <>
            <Heading
              title={path.appServiceId}
              trail={trailOf(path.environment)}
              badges={<span class="badge quiet">Deleted</span>}
            >
              {canChange(environment) && !needsApproval(environment) && (
                <Action icon="back" dialog={<UndeleteDialog path={path} />}>
                  Undelete
                </Action>
              )}
            </Heading>
            <section class="card">
              <Timeline events={events} detailed />
            </section>
          </>
        ) : (
          <NotFound what="app" />
        )
      }
    </Await>
  );
}

function UndeleteDialog({ path }: { path: AppPath }) {
  async function undelete(form: Form, headers: Keyed) {
    offer(await berth.undeleteAppService({ path, body: { message: form.text("message") }, headers }));
    return `Brought back ${path.appServiceId}.`;
  }
  return (
    <Dialog title={`Undelete ${path.appServiceId}`} subject={nameOf(path)} action="Undelete" note write={undelete}>
      <p>It comes back with its last spec and its revisions, if it was deleted in the last 30 days.</p>
    </Dialog>
  );
}
