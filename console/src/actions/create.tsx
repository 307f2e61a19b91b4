import type { AppServiceSpec, Environment, EnvVar } from "@berth/client";
import { idOf } from "../names";
import { offer } from "../state/fleet";
import { navigate } from "../state/router";
import { berth } from "../state/session";
import { Dialog, Field, type Form, noteOf } from "./dialog";

export function CreateDialog({ targets, onClose }: { targets: Environment[]; onClose: () => void }) {
  async function create(form: Form) {
    const app = await berth.createAppService({
      path: { environment: form("environment") },
      query: { appServiceId: form("name").trim(), message: noteOf(form) },
      body: { spec: specOf(form) },
    });
    offer(app);
    navigate(`/${app.name ?? ""}`);
    return true;
  }

  return (
    <Dialog title="New app" action="Create" onSubmit={create} onClose={onClose}>
      <div class="pair">
        <Field label="Name" name="name" required maxLength={63} hint="Lowercase letters, digits and hyphens." />
        <div class="field">
          <label for="environment">Environment</label>
          <select id="environment" name="environment">
            {targets.map(({ name }) => (
              <option key={name}>{idOf(name)}</option>
            ))}
          </select>
        </div>
      </div>
      <Field label="Image" name="image" required placeholder="nginx:1.27" />
      <div class="pair">
        <Field label="Port" name="port" numeric min={1} max={65535} hint="Leave it empty for a worker." />
        <Field label="Pods" name="replicas" numeric min={0} placeholder="2" />
      </div>
      <label class="field">
        Variables
        <textarea name="env" rows={2} spellcheck={false} placeholder="NAME=value, one to a line" />
      </label>
    </Dialog>
  );
}

function specOf(form: Form): AppServiceSpec {
  return {
    image: form("image").trim(),
    replicas: form("replicas") ? Number(form("replicas")) : undefined,
    // A mesh such as Istio would read a protocol from a name like "http".
    ports: form("port") ? [{ name: "main", containerPort: Number(form("port")) }] : undefined,
    env: form("env").split(/\r?\n/).flatMap(parseVariable),
  };
}

function parseVariable(line: string, index: number): EnvVar[] {
  if (!line.trim()) return [];
  const at = line.indexOf("=");
  if (at < 1) throw new Error(`Line ${index + 1} of the variables must have the form NAME=value.`);
  return [{ name: line.slice(0, at).trim(), value: line.slice(at + 1) }];
}
