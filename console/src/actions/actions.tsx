import type { AppService } from "@berth/client";
import type { FunctionComponent } from "preact";
import { useState } from "preact/hooks";
import { pathOf } from "../names";
import { berth } from "../state/session";
import { stateOf } from "../ui/badge";
import { Icon, type IconName } from "../ui/icon";
import { Field, noteOf } from "./dialog";
import { type ActionProps, GuardedDialog } from "./guarded";
import { RollbackDialog } from "./rollback";

interface Action {
  label: string;
  icon: IconName;
  Dialog: FunctionComponent<ActionProps>;
}

const restart: Action = { label: "Restart", icon: "restart", Dialog: RestartDialog };
const scale: Action = { label: "Scale", icon: "scale", Dialog: ScaleDialog };
const rollBack: Action = { label: "Roll back", icon: "back", Dialog: RollbackDialog };
const changeImage: Action = { label: "Change image", icon: "edit", Dialog: ImageDialog };

export function Actions({ app }: { app: AppService }) {
  const [open, setOpen] = useState<Action>();
  const likeliest = stateOf(app) === "FAILED" && app.status?.readyGeneration ? rollBack : changeImage;
  return (
    <>
      {[restart, scale, rollBack, changeImage].map((action) => (
        <button class={action === likeliest ? "primary" : ""} onClick={() => setOpen(action)}>
          <Icon name={action.icon} /> {action.label}
        </button>
      ))}
      {open && <open.Dialog app={app} onClose={() => setOpen(undefined)} />}
    </>
  );
}

function ImageDialog(props: ActionProps) {
  const [image] = useState(props.app.spec.image);
  return (
    <GuardedDialog
      {...props}
      title={`Change the image of ${pathOf(props.app).appServiceId}`}
      action="Deploy"
      write={(guard, form) =>
        berth.updateAppService({
          ...guard,
          query: { message: noteOf(form) },
          body: { spec: { image: form("image").trim() } },
        })
      }
    >
      <Field
        label="Image"
        name="image"
        required
        defaultValue={image}
        hint="Other containers that run this image move with it."
      />
    </GuardedDialog>
  );
}

function ScaleDialog(props: ActionProps) {
  const { spec, status } = props.app;
  const [pods] = useState(spec.replicas ?? status?.replicas?.desired);
  const autoscaled = spec.autoscaling !== undefined;
  return (
    <GuardedDialog
      {...props}
      title={`Scale ${pathOf(props.app).appServiceId}`}
      action="Scale"
      write={(guard, form) => {
        const message = noteOf(form);
        if (!autoscaled)
          return berth.scaleAppService({ ...guard, body: { replicas: Number(form("replicas")), message } });
        const autoscaling = { minReplicas: form("min") ? Number(form("min")) : null, maxReplicas: Number(form("max")) };
        return berth.updateAppService({ ...guard, query: { message }, body: { spec: { autoscaling } } });
      }}
    >
      {autoscaled ? (
        <div class="pair">
          <Field label="Fewest pods" name="min" numeric min={1} defaultValue={spec.autoscaling?.minReplicas} />
          <Field label="Most pods" name="max" numeric min={1} required defaultValue={spec.autoscaling?.maxReplicas} />
        </div>
      ) : (
        <Field
          label="Pods"
          name="replicas"
          numeric
          min={0}
          required
          defaultValue={pods}
          hint="Pods that stay are not restarted."
        />
      )}
    </GuardedDialog>
  );
}

function RestartDialog(props: ActionProps) {
  return (
    <GuardedDialog
      {...props}
      title={`Restart ${pathOf(props.app).appServiceId}`}
      action="Restart"
      write={(guard, form) => berth.restartAppService({ ...guard, body: { message: noteOf(form) } })}
    >
      <p>Every pod is replaced, as a new revision with the same spec.</p>
    </GuardedDialog>
  );
}
