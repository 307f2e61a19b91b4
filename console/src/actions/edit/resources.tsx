import type { AppService, Resources } from "@berth/client";
import { useState } from "preact/hooks";
import { Field } from "../../write/field";
import { EditDialog } from "./dialog";

const fields = [
  { label: "CPU request", kind: "requests", resource: "cpu", placeholder: "250m" },
  { label: "CPU limit", kind: "limits", resource: "cpu", placeholder: "1" },
  { label: "Memory request", kind: "requests", resource: "memory", placeholder: "256Mi" },
  { label: "Memory limit", kind: "limits", resource: "memory", placeholder: "512Mi" },
] as const;

/** Returns an object without its empty members, or nothing if none is left. */
function compact<T>(members: Record<string, T | undefined>): Record<string, T> | undefined {
  const kept = Object.entries(members).filter(
    (entry): entry is [string, T] => ![undefined, ""].includes(entry[1] as string),
  );
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

export function ResourcesDialog({ app }: { app: AppService }) {
  const [resources, setResources] = useState<Resources | undefined>(app.spec.resources);
  return (
    <EditDialog app={app} what="resources" edit={{ value: (spec) => ({ ...spec, resources }) }}>
      <p>A pod is sure to get what it requests. It is slowed at its CPU limit, and killed at its memory limit.</p>
      <div class="pair">
        {fields.map(({ kind, resource, ...field }) => (
          <Field
            {...field}
            name={`${kind}["${resource}"]`}
            defaultValue={app.spec.resources?.[kind]?.[resource]}
            onInput={(amount) =>
              setResources(
                compact({ ...resources, [kind]: compact({ ...resources?.[kind], [resource]: amount.trim() }) }),
              )
            }
          />
        ))}
      </div>
    </EditDialog>
  );
}
