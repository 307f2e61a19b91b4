import type { AppServiceSpec, Environment } from "@berth/client";
import { useState } from "preact/hooks";
import { idOf, nameOf, pageOf } from "../names";
import { needsApproval } from "../state/access";
import { apps, findEnvironment, offer } from "../state/fleet";
import { navigate } from "../state/router";
import { berth } from "../state/session";
import type { Keyed } from "../write/attempt";
import { Dialog } from "../write/dialog";
import { parseDotenv } from "../write/dotenv";
import { Field, type Form, Select, TextArea } from "../write/field";
import { openRelease } from "../write/release";

export function CreateDialog({ targets }: { targets: Environment[] }) {
  const ids = targets.map(({ name }) => idOf(name));
  const [environment, setEnvironment] = useState(ids[0] ?? "");
  const reviewed = needsApproval(findEnvironment(environment));

  async function create(form: Form, headers: Keyed) {
    const [appServiceId = "", message, spec] = [form.text("appServiceId"), form.text("message"), specOf(form)];
    const call = { path: { environment }, body: { spec } };
    if (reviewed) {
      const app = nameOf({ environment, appServiceId });
      // A release's spec would replace that of an app which exists.
      if (apps.value?.has(app)) throw new Error(`${environment} already has an app named ${appServiceId}.`);
      return openRelease({ message, changes: [{ app, spec }] }, headers);
    }
    const app = await berth.createAppService({ ...call, query: { appServiceId, message }, headers });
    offer(app);
    navigate(pageOf(app));
    return `Created ${appServiceId}.`;
  }

  return (
    <Dialog title="New app" subject="apps" action={reviewed ? "Request approval" : "Create"} note write={create}>
      <div class="pair">
        <Field label="Name" name="appServiceId" required maxLength={63} hint="Lowercase letters, digits and hyphens." />
        <Select label="Environment" name="environment" options={ids} onChange={setEnvironment} />
      </div>
      <Field label="Image" name="image" required placeholder="nginx:1.27" />
      <div class="pair">
        <Field label="Port" name="ports" numeric min={1} max={65535} hint="Leave it empty for a worker." />
        <Field label="Pods" name="replicas" numeric min={0} placeholder="2" />
      </div>
      <TextArea label="Variables" name="env" placeholder="NAME=value, as in a .env file" />
    </Dialog>
  );
}

function specOf(form: Form): AppServiceSpec {
  const containerPort = form.number("ports");
  return {
    image: form.text("image") ?? "",
    replicas: form.number("replicas"),
    // A mesh such as Istio would read a protocol from a name like "http".
    ports: containerPort ? [{ name: "main", containerPort }] : undefined,
    env: parseDotenv(form.raw("env")).map(([name, value]) => ({ name, value })),
  };
}
