import type { Grant, Holder } from "@berth/client";
import { useState } from "preact/hooks";
import { idOf } from "../names";
import { isAdmin, isGlobalAdmin } from "../state/access";
import { environments } from "../state/fleet";
import { berth } from "../state/session";
import type { Keyed } from "../write/attempt";
import { Dialog } from "../write/dialog";
import { Checkbox, Field, type Form, Select } from "../write/field";
import { showOnce } from "../write/shown-once";

const roles = ["deployer", "viewer", "approver", "auditor", "admin"];

export function NewTokenDialog() {
  const [role, setRole] = useState("deployer");
  const own = (environments.value ?? []).filter((each) => isAdmin(each) && !each.preview).map(({ name }) => idOf(name));

  async function issue(form: Form, headers: Keyed) {
    const grant = { role, environment: form.text("environment"), cluster: form.text("cluster") } as Grant;
    const days = form.number("ttl");
    const { name = "", secret } = await berth.createToken({
      body: {
        displayName: form.text("displayName") ?? "",
        grants: [grant],
        ttl: days ? `${days * 86_400}s` : undefined,
      },
      headers,
    });
    if (showOnce("The new token", secret)) return `Issued ${name}.`;
    // Nobody holds this token, so it should not stay valid.
    await berth.revokeToken({ path: { tokenId: idOf(name) }, query: { allowMissing: true } });
    throw new Error("The answer that held the token was lost, so that token has been revoked. Issue another.");
  }

  return (
    <Dialog title="New token" subject="tokens" action="Issue" write={issue}>
      <Field label="What it is for" name="displayName" required maxLength={100} hint="The history shows this name." />
      <div class="pair">
        <Select
          label="Role"
          name="role"
          options={isGlobalAdmin() ? [...roles, "reconciler"] : roles}
          onChange={setRole}
        />
        {role === "reconciler" ? (
          <Field label="Cluster" name="cluster" required />
        ) : (
          <Select
            label="Environment"
            name="environment"
            options={isGlobalAdmin() ? [...own, ["-", "All environments"]] : own}
          />
        )}
      </div>
      <Field
        label="Days that it lasts"
        name="ttl"
        numeric
        min={1}
        hint="Leave it empty to keep it until it is revoked."
      />
    </Dialog>
  );
}

export function RevokeTokenDialog({ holder: { name = "", displayName = "" } }: { holder: Holder }) {
  async function revoke(form: Form, headers: Keyed) {
    await berth.revokeToken({ path: { tokenId: idOf(name) }, query: { cascade: form.checked("cascade") }, headers });
    return `Revoked ${displayName}.`;
  }
  return (
    <Dialog title={`Revoke ${displayName}`} subject={name} action="Revoke" danger write={revoke}>
      <p>It stops working within seconds. This cannot be undone.</p>
      <Checkbox name="cascade" label="Also revoke every token that it has issued" />
    </Dialog>
  );
}
