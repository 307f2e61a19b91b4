import type { AppService, EnvVar } from "@berth/client";
import { useState } from "preact/hooks";
import { parseDotenv } from "../../write/dotenv";
import { Field, TextArea } from "../../write/field";
import { AddButton, ItemFields, useItems } from "../../write/items";
import { draftOf } from "../../write/yaml-editor";
import { EditDialog } from "./dialog";

export function VariablesDialog({ app }: { app: AppService }) {
  const variables = useItems(app.spec.env);
  const [pasted, setPasted] = useState("");
  const edit = draftOf(() => {
    const byName = new Map(variables.values.map((variable) => [variable.name, variable]));
    if (byName.size < variables.values.length) throw new Error("Two variables have the same name.");
    for (const [name, value] of parseDotenv(pasted)) byName.set(name, { name, value });
    return (spec: AppService["spec"]) => ({ ...spec, env: byName.size > 0 ? [...byName.values()] : undefined });
  });
  return (
    <EditDialog app={app} what="variables" edit={edit}>
      <ItemFields noun="Variable" path="env" items={variables}>
        {(variable, change) => (
          <>
            <Field
              label="Name"
              name="name"
              required
              defaultValue={variable.name}
              onInput={(name) => change({ name })}
            />
            <Source variable={variable} change={change} />
          </>
        )}
      </ItemFields>
      <div class="row">
        <AddButton onClick={() => variables.add({ name: "", value: "" })}>Add a variable</AddButton>
        <AddButton onClick={() => variables.add({ name: "", valueFrom: { secretKeyRef: { name: "", key: "" } } })}>
          Add one from a secret
        </AddButton>
      </div>
      <TextArea
        label="Paste a .env file"
        name="pasted"
        hint="Its lines are added, and replace variables of the same name."
        onInput={setPasted}
      />
    </EditDialog>
  );
}

function Source({ variable, change }: { variable: EnvVar; change: (to: Partial<EnvVar>) => void }) {
  const { value, valueFrom } = variable;
  if (!valueFrom) {
    return <TextArea label="Value" name="value" rows={1} defaultValue={value} onInput={(value) => change({ value })} />;
  }
  const secret = valueFrom.secretKeyRef;
  if (!secret) return <p class="field muted">It comes from the cluster. Edit the spec to change that.</p>;
  const refer = (to: Partial<typeof secret>) => change({ valueFrom: { secretKeyRef: { ...secret, ...to } } });
  return (
    <>
      <Field label="Secret" name="secret" required defaultValue={secret.name} onInput={(name) => refer({ name })} />
      <Field label="Key" name="key" required defaultValue={secret.key} onInput={(key) => refer({ key })} />
    </>
  );
}
