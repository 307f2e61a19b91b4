import type { AppService } from "@berth/client";
import { idOf } from "../names";
import { berth } from "../state/session";
import { Field, type Form } from "../write/field";
import { GuardedDialog } from "../write/guarded";

interface Props {
  app: AppService;
}

const noted = (form: Form) => ({ message: form.text("message") });

export function ImageDialog({ app }: Props) {
  return (
    <GuardedDialog
      app={app}
      title={`Change the image of ${idOf(app.name)}`}
      action="Deploy"
      done="Deployed"
      write={(guard, form) =>
        berth.updateAppService({ ...guard, query: noted(form), body: { spec: { image: form.text("image") } } })
      }
      change={(form) => ({ image: form.text("image") })}
    >
      <Field
        label="Image"
        name="image"
        required
        defaultValue={app.spec.image}
        hint="Other containers that run this image move with it."
      />
    </GuardedDialog>
  );
}

export function ScaleDialog({ app }: Props) {
  const { autoscaling, replicas = app.status?.replicas?.desired } = app.spec;
  return (
    <GuardedDialog
      app={app}
      title={`Scale ${idOf(app.name)}`}
      action="Scale"
      done="Scaled"
      write={(guard, form) => {
        if (!autoscaling) {
          return berth.scaleAppService({ ...guard, body: { replicas: form.number("replicas") ?? 0, ...noted(form) } });
        }
        const range = { minReplicas: form.number("minReplicas") ?? null, maxReplicas: form.number("maxReplicas") };
        return berth.updateAppService({ ...guard, query: noted(form), body: { spec: { autoscaling: range } } });
      }}
    >
      {autoscaling ? (
        <div class="pair">
          <Field label="Fewest pods" name="minReplicas" numeric min={1} defaultValue={autoscaling.minReplicas} />
          <Field label="Most pods" name="maxReplicas" numeric min={1} required defaultValue={autoscaling.maxReplicas} />
        </div>
      ) : (
        <Field
          label="Pods"
          name="replicas"
          numeric
          min={0}
          required
          defaultValue={replicas}
          hint="Pods that stay are not restarted."
        />
      )}
    </GuardedDialog>
  );
}

export function RestartDialog({ app }: Props) {
  return (
    <GuardedDialog
      app={app}
      title={`Restart ${idOf(app.name)}`}
      action="Restart"
      done="Restarted"
      write={(guard, form) => berth.restartAppService({ ...guard, body: noted(form) })}
      change={() => ({ restart: true })}
    >
      <p>Every pod is replaced, as a new revision with the same spec.</p>
    </GuardedDialog>
  );
}

export function PauseDialog({ app }: Props) {
  return (
    <GuardedDialog
      app={app}
      title={`Pause ${idOf(app.name)}`}
      action="Pause"
      done="Paused"
      write={(guard, form) => berth.pauseAppService({ ...guard, body: noted(form) })}
    >
      <p>Its pods go on running. Changes are stored, and reach the cluster only once you resume it.</p>
    </GuardedDialog>
  );
}

export function ResumeDialog({ app }: Props) {
  return (
    <GuardedDialog
      app={app}
      title={`Resume ${idOf(app.name)}`}
      action="Resume"
      done="Resumed"
      write={(guard, form) => berth.resumeAppService({ ...guard, body: noted(form) })}
    >
      <p>Whatever was changed during the pause rolls out now.</p>
    </GuardedDialog>
  );
}

export function DeleteDialog({ app }: Props) {
  return (
    <GuardedDialog
      app={app}
      title={`Delete ${idOf(app.name)}`}
      action="Delete"
      done="Deleted"
      danger
      write={(guard, form) => berth.deleteAppService({ ...guard, query: noted(form) }) as Promise<AppService>}
      change={() => ({ delete: {} })}
    >
      <p>Its pods stop, and its addresses no longer answer. Any disk is kept, and you can undo this for 30 days.</p>
    </GuardedDialog>
  );
}
