import type { AppService } from "@berth/client";
import { idOf } from "../names";
import { berth } from "../state/session";
import { Checkbox } from "../write/field";
import { GuardedDialog } from "../write/guarded";

export function AdvanceDialog({ app, mayFinish }: { app: AppService; mayFinish: boolean }) {
  // Naming the step keeps this from also passing the next one, if this one ends by itself meanwhile.
  const step = app.status?.canary?.step;
  return (
    <GuardedDialog
      app={app}
      title={`Advance the canary of ${idOf(app.name)}`}
      action="Advance"
      done="Advanced the canary of"
      write={(guard, form) =>
        berth.advanceCanary({ ...guard, body: { step, all: form.checked("all"), message: form.text("message") } })
      }
    >
      <p>Step {step} ends now, whatever its pause and its checks say.</p>
      {mayFinish && <Checkbox name="all" label="Skip all the steps that are left" />}
    </GuardedDialog>
  );
}

export function AbortDialog({ app }: { app: AppService }) {
  return (
    <GuardedDialog
      app={app}
      title={`Abort the canary of ${idOf(app.name)}`}
      action="Abort"
      done="Aborted the canary of"
      danger
      write={(guard, form) => berth.abortCanary({ ...guard, body: { message: form.text("message") } })}
    >
      <p>All traffic goes back to the stable pods, and this rollout fails.</p>
    </GuardedDialog>
  );
}
