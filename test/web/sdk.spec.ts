import { execFileSync } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type * as SDK from "@berth/client";
import { expect } from "@playwright/test";
import { test } from "./fixtures";
import { admin, guardedURL, inDev, issueToken, openURL } from "./stack";

const checkout = join(import.meta.dirname, "../..");
const body = { spec: { image: "nginx:1.27", rollout: { minReadySeconds: 0 } } };
const viewer: SDK.Grant = { role: "viewer", environment: "dev" };

/** A project outside the checkout, and the SDK as that has installed it. */
let project: string;
let sdk: typeof SDK;

const run = (cwd: string, program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd, encoding: "utf8", env: { ...process.env, BERTH_URL: openURL } });

test.beforeAll(async () => {
  project = await mkdtemp(join(tmpdir(), "berth-sdk-"));
  const tarball = run(checkout, "node", "integrations/pack.js", "v1.2.3", project, "client/typescript");
  await writeFile(join(project, "package.json"), `{"type": "module"}`);
  run(project, "npm", "install", "--offline", `./${tarball.trim()}`);
  await writeFile(join(project, "sdk.js"), `export * from "@berth/client";`);
  sdk = (await import(join(project, "sdk.js"))) as typeof SDK;
});

test.afterAll(() => rm(project, { recursive: true }));

test("the manual's example compiles, deploys an app and follows it to ready", async () => {
  const manual = await readFile(join(checkout, "docs/typescript-sdk.md"), "utf8");
  await writeFile(join(project, "main.ts"), /```ts\n(.*?)```/s.exec(manual)?.[1] ?? "");
  const modules = join(checkout, "node_modules");
  const options = ["--strict", "--module", "nodenext", "--typeRoots", join(modules, "@types"), "--types", "node"];
  run(project, join(modules, ".bin/tsc"), ...options, "main.ts");
  expect(run(project, "node", "main.js")).toBe("READY\n");
});

for (const fault of ["drop the reply", "cut the reply short"] as const) {
  test(`there is one write, though the network may ${fault}`, async ({ relay }) => {
    const berth = new sdk.Berth({ url: relay.url });
    const path = inDev(fault.replaceAll(" ", "-"));
    relay.faults = [fault];
    await berth.createAppService({ path, query: { appServiceId: path.appServiceId }, body });
    // Unlike an apply, a restart that is made twice leaves a trace.
    relay.faults = [fault];
    const { uid, generation } = await berth.restartAppService({ path });

    const keys = relay.seen.map(({ request }) => request.headers["idempotency-key"]);
    expect(keys).toEqual([keys[0], keys[0], keys[2], keys[2]]);
    expect(await berth.waitAppService({ path, query: { uid, generation } })).toMatchObject({
      outcome: "READY",
      appService: { generation: 2 },
    });
  });
}

test("a wait that is retried keeps to its generation and to what is left of its timeout", async () => {
  const path = inDev("overtaken");
  await admin.applyAppService({ path, body });
  const timeouts: string[] = [];
  const overtakenOnce: typeof fetch = async (input, init) => {
    const request = new Request(input, init);
    const timeout = new URL(request.url).searchParams.get("timeout");
    if (timeout && timeouts.push(timeout) === 1) {
      await admin.restartAppService({ path });
      throw new TypeError("the connection broke");
    }
    return fetch(request);
  };
  const berth = new sdk.Berth({ url: openURL, fetch: overtakenOnce });
  expect((await berth.waitAppService({ path, query: { timeout: "1m30s" } })).outcome).toBe("SUPERSEDED");
  expect(timeouts).toEqual(["1m30s", expect.stringMatching(/^[1-8]\d\.\d+s$/)]);
});

test("a call takes the resource name that another returned", async () => {
  const berth = new sdk.Berth({ url: openURL });
  const { name: parent = "" } = await berth.getEnvironment({ path: { environmentId: "dev" } });
  const { name, uid } = await berth.createAppService({
    path: { name: parent },
    query: { appServiceId: "by-name" },
    body,
  });
  expect(await berth.waitAppService({ path: { name } })).toMatchObject({ outcome: "READY", appService: { uid } });
  expect(await berth.getAppService({ path: { environment: parent, appServiceId: name ?? "" } })).toMatchObject({ uid });
  expect((await berth.listRevisions({ path: { name } })).revisions).toHaveLength(1);
  const watched = berth.watchAppServices({ path: { name: parent }, query: { appService: "by-name" } });
  expect((await watched.next()).value).toMatchObject({ appService: { uid } });
  await watched.return();
});

test("a name of another kind, or one that contradicts an id, is refused before any request", async ({ relay }) => {
  const berth = new sdk.Berth({ url: relay.url });
  const name = "environments/dev/appServices/web";
  await expect(berth.deleteEnvironment({ path: { name } })).rejects.toThrow("must be like environments/ID,");
  for (const [path, complaint] of [
    [{ name: "environments/dev/secrets/web" }, "must be like environments/ID/appServices/ID"],
    [{ name: "environments/dev/appServices/" }, "must be like"],
    [{ name: undefined }, "must be like"],
    [{ name: "environments/dev/appServices/.." }, "is no id"],
    [{ environment: "prod", appServiceId: name }, `path.environment is "prod"`],
    [{ environment: "environments/prod", appServiceId: name }, `path.environment is "prod"`],
  ] as const) {
    await expect(berth.deleteAppService({ path })).rejects.toThrow(complaint);
  }
  expect(relay.seen).toEqual([]);
});

test("a caller's own key is the only one sent", async () => {
  const berth = new sdk.Berth({ url: openURL });
  const path = inDev("own-key");
  await berth.applyAppService({ path, query: { requestId: "apply" }, body });
  await berth.restartAppService({ path, body: { requestId: "restart" } });
  expect((await berth.restartAppService({ path, headers: { "Idempotency-Key": "restart" } })).generation).toBe(2);
});

test("a retry waits for Retry-After, unless that is past retryFor", async ({ relay }) => {
  relay.faults = ["ask to retry"];
  await new sdk.Berth({ url: relay.url }).listEnvironments();
  const [first = 0, second = 0] = relay.seen.map(({ time }) => time);
  expect(second - first).toBeGreaterThan(990);

  relay.faults = ["ask to retry"];
  const impatient = new sdk.Berth({ url: relay.url, retryFor: 500 });
  await expect(impatient.listEnvironments()).rejects.toMatchObject({ code: 503, reason: undefined, retryAfter: 1000 });
});

test("a call that is never answered is tried again", async ({ relay }) => {
  relay.faults = ["never answer"];
  const { environments } = await new sdk.Berth({ url: relay.url, answerWithin: 2000 }).listEnvironments();
  expect(environments).not.toHaveLength(0);
  expect(relay.seen.length).toBeGreaterThan(1);
});

test("a wait outlasts a proxy that cuts it for longer than retryFor", async ({ relay }) => {
  const path = inDev("cut-often");
  const { uid, generation } = await admin.applyAppService({ path, body });
  relay.faults = ["cut a long call", "cut a long call", "cut a long call"];
  const berth = new sdk.Berth({ url: relay.url, retryFor: 2000 });
  expect(await berth.waitAppService({ path, query: { uid, generation } })).toMatchObject({ outcome: "READY" });
});

test("errors are typed, and a refusal is not retried", async ({ relay }) => {
  const berth = new sdk.Berth({ url: relay.url, retryFor: 300 });
  const refused = berth.applyAppService({ path: inDev("bad"), body: { spec: { image: "nginx", replicas: -1 } } });
  await expect(refused).rejects.toBeInstanceOf(sdk.BerthError);
  await expect(refused).rejects.toMatchObject({
    code: 400,
    reason: "INVALID_FIELD",
    fieldViolations: [{ field: "spec.replicas" }],
    requestId: relay.seen[0]?.request.headers["idempotency-key"],
  });
  expect(relay.seen).toHaveLength(1);
  await expect(berth.watchAppServices({ path: { environment: "Bad" } }).next()).rejects.toMatchObject({
    reason: "INVALID_FIELD",
  });

  relay.down();
  await expect(berth.listClusters()).rejects.toBeInstanceOf(sdk.ConnectionError);
  await expect(berth.listClusters({ signal: AbortSignal.abort() })).rejects.toMatchObject({ name: "AbortError" });
});

test("a watch resumes from its cursor, and ends when it is aborted", async ({ relay }) => {
  const path = inDev("watched");
  const stop = new AbortController();
  const events = new sdk.Berth({ url: relay.url }).watchAppServices({
    path,
    query: { appService: "watched" },
    signal: stop.signal,
    onRetry: () => relay.up(),
  });
  const { value: bookmark } = await events.next();
  relay.down();
  await admin.applyAppService({ path, body });

  const untilAborted = async () => {
    for await (const { appService } of events) {
      if (appService?.status?.state === "READY") stop.abort();
    }
  };
  await expect(untilAborted()).rejects.toMatchObject({ name: "AbortError" });
  const cursors = relay.seen.map(({ request }) => new URL(request.url ?? "", relay.url).searchParams.get("cursor"));
  expect(cursors).toEqual([null, bookmark?.cursor]);
});

test("a watch goes on with a new token when its own expires", async () => {
  const [first, second] = [await issueToken(viewer), await issueToken(viewer)];
  const tokens = [first.secret, second.secret];
  const berth = new sdk.Berth({ url: guardedURL, token: () => tokens.shift() });
  const events = berth.watchAppServices({
    path: inDev("renewed"),
    query: { appService: "renewed" },
    onRetry: () => void admin.applyAppService({ path: inDev("renewed"), body }),
  });
  await events.next();
  await first.revoke();
  for await (const { appService } of events) if (appService) break;
  expect(tokens).toEqual([]);
});
