import { admin, appConfig, fromManual, quick, setting } from "./site";
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { after, before, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { databaseServiceFactory } from "@backstage/backend-defaults/database";
import { mockServices, startTestBackend, type TestBackend } from "@backstage/backend-test-utils";
import type { Entity } from "@backstage/catalog-model";
import { catalogServiceMock } from "@backstage/plugin-catalog-node/testUtils";
import scaffolder from "@backstage/plugin-scaffolder-backend";
import { scaffolderActionsExtensionPoint, type TemplateAction } from "@backstage/plugin-scaffolder-node";
import { createMockActionContext } from "@backstage/plugin-scaffolder-node-test-utils";
import berth, { scaffolderModuleBerth } from "@berth/backstage-plugin-backend";

type Context = Parameters<TemplateAction["handler"]>[0];

/** Backstage's own scaffolder, with the manual's template. */
let backstage: TestBackend;
/** The same actions, to call without it. */
const actions: TemplateAction[] = [];

before(async () => {
  const database = { client: "pg", connection: setting("DATABASE_URL"), pluginDivisionMode: "schema" };
  const config = mockServices.rootConfig.factory({ data: { ...(await appConfig()), backend: { database } } });
  const catalog = catalogServiceMock.factory({ entities: [fromManual("template.yaml") as Entity] });
  backstage = await startTestBackend({ features: [scaffolder, berth, config, catalog, databaseServiceFactory] });
  const addActions = (...added: TemplateAction[]) => void actions.push(...added);
  const bare = await startTestBackend({
    features: [scaffolderModuleBerth, config],
    extensionPoints: [[scaffolderActionsExtensionPoint, { addActions }]],
  });
  await bare.stop();
});

after(() => backstage.stop());

async function callScaffolder(path: string, body?: object): Promise<unknown> {
  const response = await fetch(`http://localhost:${backstage.server.port()}/api/scaffolder/v2/${path}`, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  assert.ok(response.ok, await response.clone().text());
  return response.json();
}

async function startTask(name: string, image: string): Promise<string> {
  const task = { templateRef: "template:default/berth-app", values: { name, image, port: 80 } };
  return ((await callScaffolder("tasks", task)) as { id: string }).id;
}

/** Waits for a task to end, and returns its status and all that its page would show. */
async function endOf(task: string) {
  for (;;) {
    await setTimeout(200);
    const { status } = (await callScaffolder(`tasks/${task}`)) as { status: string };
    if (["open", "processing"].includes(status)) continue;
    return { status, events: JSON.stringify(await callScaffolder(`tasks/${task}/events`)) };
  }
}

/** Runs an action as a step of a task whose checkpoints are lost, and returns its outputs. */
async function runAction(id: string, input: Context["input"], overrides: Partial<Context> = {}) {
  const outputs: Record<string, unknown> = {};
  const context = createMockActionContext({ input, task: { id: randomUUID() }, workspacePath: tmpdir() });
  const output = (name: string | number, value: unknown) => void (outputs[name] = value);
  await actions.find((action) => action.id === id)?.handler({ ...context, output, ...overrides });
  return outputs;
}

const inStaging = (appServiceId: string) => ({ path: { environment: "staging", appServiceId } });

void test("the manual's template creates an app, and a retry of its task writes nothing", async () => {
  const task = await startTask("portal", "nginx:1.27");
  const { status, events } = await endOf(task);
  assert.equal(status, "completed", events);
  assert.ok(events.includes(`${setting("BERTH_URL")}/environments/staging/appServices/portal`), events);
  const app = await admin.getAppService(inStaging("portal"));
  assert.equal(app.status?.state, "READY");
  const { revisions } = await admin.listRevisions(inStaging("portal"));
  assert.equal(revisions?.[0]?.message, `By user:default/mock in Backstage, task ${task}`);

  await callScaffolder(`tasks/${task}/retry`, {});
  assert.equal((await endOf(task)).status, "completed");
  const another = await endOf(await startTask("portal", "nginx:1.28"));
  assert.equal(another.status, "failed");
  assert.match(another.events, /already exists/);
  assert.equal((await admin.getAppService(inStaging("portal"))).etag, app.etag);
});

void test("a failed rollout fails the task with its problem, and without the container's output", async () => {
  const { status, events } = await endOf(await startTask("broken", "nginx:sim-crash"));
  assert.equal(status, "failed");
  assert.match(events, /CRASH_LOOP: Container broken keeps exiting/);
  assert.doesNotMatch(events, /simulated crash/);
  await admin.deleteAppService(inStaging("broken"));
});

void test("a step whose checkpoint was lost neither writes again nor undoes a later deploy", async () => {
  const task = { id: randomUUID() };
  const app = { environment: "staging", app: "retried" };
  const create = { ...app, spec: { image: "nginx:1.27", rollout: quick }, wait: false };
  await runAction("berth:app:create", create, { task });
  await runAction("berth:app:create", create, { task });
  const deploy = () => runAction("berth:app:deploy", { ...app, image: "nginx:1.28" }, { task, step: { id: "deploy" } });
  assert.equal((await deploy()).name, "environments/staging/appServices/retried");

  await admin.updateAppService({ ...inStaging("retried"), body: { spec: { image: "nginx:1.29" } } });
  await assert.rejects(deploy(), /A later change to staging\/retried replaced this one/);
  const { generation, spec } = await admin.getAppService(inStaging("retried"));
  assert.deepEqual([generation, spec.image], [3, "nginx:1.29"]);
});

void test("a dry run is checked by Berth and stores nothing", async () => {
  const create = (spec: Context["input"]) =>
    runAction("berth:app:create", { environment: "staging", app: "dry", spec }, { isDryRun: true });
  await assert.rejects(create({ image: "nginx:1.27", replcas: 2 }), /spec.replcas/);
  await create({ image: "nginx:1.27" });
  await assert.rejects(admin.getAppService(inStaging("dry")), { reason: "NOT_FOUND" });
});

void test("an action has no more rights than its token", async () => {
  const deploy = runAction("berth:app:deploy", { environment: "prod", app: "web", image: "nginx:1.28" });
  await assert.rejects(deploy, { reason: "PERMISSION_DENIED" });
});

void test("a preview is made once, and its address is an output", async () => {
  const input = { environment: "staging", preview: "demo", images: { web: "nginx:1.28" }, ttl: "2h" };
  const task = { id: randomUUID() };
  await runAction("berth:preview:create", input, { task, isDryRun: true });
  await assert.rejects(admin.getEnvironment({ path: { environmentId: "demo" } }), { reason: "NOT_FOUND" });

  const { url } = await runAction("berth:preview:create", input, { task });
  assert.match(String(url), /demo\.preview\.example\.com/);
  const { spec, status } = await admin.getAppService({ path: { environment: "demo", appServiceId: "web" } });
  assert.deepEqual([spec.image, status?.state], ["nginx:1.28", "READY"]);

  const { expireTime } = await admin.getEnvironment({ path: { environmentId: "demo" } });
  await runAction("berth:preview:create", input, { task });
  assert.equal((await admin.getEnvironment({ path: { environmentId: "demo" } })).expireTime, expireTime);
});
