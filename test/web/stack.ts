import { Berth, type AppServiceWritable, type EnvironmentWritable, type Grant } from "@berth/client";
import { expect } from "@playwright/test";

function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; run these tests with make test-web`);
  return value;
}

/** berth-dev, which asks for no token. */
export const openURL = setting("OPEN_URL");
/** A server on the same database, which asks for one. */
export const guardedURL = setting("GUARDED_URL");
/** A server with a database of its own, and no reconciler. */
export const loneURL = setting("LONE_URL");

export const adminToken = setting("ADMIN_TOKEN");
export const admin = new Berth({ url: guardedURL, token: adminToken });

/** The reconciler has no token, so only the server that asks for none can reach into the cluster. */
export const anonymous = new Berth({ url: openURL });

export const inDev = (appServiceId: string) => ({ environment: "dev", appServiceId });

/** Deploys an app with no soak, waits until it is ready, and returns the path of its page. */
export async function deploy(
  id: string,
  body: AppServiceWritable = { spec: { image: "nginx:1.27" } },
  environment = "dev",
) {
  const path = { environment, appServiceId: id };
  const spec = { rollout: { minReadySeconds: 0 }, ...body.spec };
  const { name = "" } = await admin.applyAppService({ path, body: { ...body, spec } });
  expect((await admin.waitAppService({ path, query: { timeout: "90s" } })).outcome).toBe("READY");
  return `/${name}`;
}

/** Makes an environment in the simulated cluster, and returns the path of its page. */
export async function newEnvironment(environmentId: string, settings: Partial<EnvironmentWritable> = {}) {
  await admin.createEnvironment({ query: { environmentId }, body: { cluster: "local", ...settings } });
  return `/environments/${environmentId}`;
}

export async function issueToken(...grants: Grant[]) {
  const { name = "", secret = "" } = await admin.createToken({ body: { displayName: "tester", grants } });
  return { secret, revoke: () => admin.revokeToken({ path: { tokenId: name.replace("tokens/", "") } }) };
}
