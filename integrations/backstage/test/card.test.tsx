import { admin, appConfig, fromManual, issueToken, setting } from "./site";
import assert from "node:assert/strict";
import { afterEach, before, test, type TestContext } from "node:test";
import { mockCredentials, mockServices, startTestBackend } from "@backstage/backend-test-utils";
import { catalogServiceMock } from "@backstage/plugin-catalog-node/testUtils";
import { berthPlugin } from "@berth/backstage-plugin-backend";
import "./browser";
import type { Entity } from "@backstage/catalog-model";
import { discoveryApiRef, fetchApiRef } from "@backstage/core-plugin-api";
import { renderInTestApp, renderTestApp, TestApiProvider } from "@backstage/frontend-test-utils";
import { EntityProvider } from "@backstage/plugin-catalog-react";
import { createTestEntityPage } from "@backstage/plugin-catalog-react/testUtils";
import plugin, { EntityBerthCard } from "@berth/backstage-plugin";
import { cleanup, screen, within } from "@testing-library/react";

const patiently = { timeout: 60_000 };
const password = "correct-horse-battery";

const shop = fromManual("catalog-info.yaml") as Entity;
const annotated = (name: string, annotations: Record<string, string>) => ({ ...shop, metadata: { name, annotations } });
const narrowed = annotated("narrowed", { "berth.dev/app": "web", "berth.dev/environments": "dev, prod" });
const entities = [shop, narrowed, annotated("greedy", { "berth.dev/app": "*" }), annotated("plain", {})];

before(async () => {
  const path = { environment: "dev", appServiceId: "web" };
  const env = [{ name: "PASSWORD", value: password }];
  await admin.applyAppService({ path, body: { spec: { image: "nginx:sim-crash", env } } });
  assert.equal((await admin.waitAppService({ path, query: { timeout: "120s" } })).outcome, "FAILED");
});

afterEach(cleanup);

/** Starts the backend for one test, and returns its URL and the APIs by which the card reaches it. */
async function startBackend(t: TestContext, overrides: Record<string, string> = {}) {
  const config = mockServices.rootConfig.factory({ data: { berth: { ...(await appConfig()).berth, ...overrides } } });
  const backend = await startTestBackend({ features: [berthPlugin, config, catalogServiceMock.factory({ entities })] });
  t.after(() => backend.stop());
  const url = `http://localhost:${backend.server.port()}/api/berth`;
  const discovery = [discoveryApiRef, { getBaseUrl: () => Promise.resolve(url) }] as const;
  return { url: `${url}/entities/component/default`, apis: [discovery, [fetchApiRef, { fetch }] as const] as const };
}

async function rowOf(environment: string) {
  const row = (await screen.findByText(environment, {}, patiently)).closest("tr");
  assert.ok(row);
  return within(row);
}

void test("an entity's page shows its app in each environment, with state, problem and address", async (t) => {
  const { apis } = await startBackend(t);
  renderTestApp({ extensions: [createTestEntityPage({ entity: shop })], features: [plugin], apis: [...apis] });

  const prod = await rowOf("prod");
  prod.getByText("READY");
  assert.match(prod.getByText(/prod\.example\.com/).closest("a")?.href ?? "", /^http:\/\/prod\.example\.com/);
  assert.equal(prod.getByText("prod").closest("a")?.href, `${setting("BERTH_URL")}/environments/prod/appServices/web`);
  const dev = await rowOf("dev");
  dev.getByText("FAILED");
  dev.getByText("CRASH_LOOP");
  dev.getByText(/keeps exiting/);
  await rowOf("staging");
});

function renderCard(entity: Entity, { apis }: Awaited<ReturnType<typeof startBackend>>) {
  renderInTestApp(
    <TestApiProvider apis={[...apis]}>
      <EntityProvider entity={entity}>
        <EntityBerthCard />
      </EntityProvider>
    </TestApiProvider>,
  );
}

void test("an annotation narrows the card to some environments", async (t) => {
  renderCard(narrowed, await startBackend(t));
  await rowOf("prod");
  assert.equal(screen.queryByText("staging"), null);
});

void test("the card says so if Berth refuses the token, and the user stays signed in", async (t) => {
  const backend = await startBackend(t, { viewerToken: "berth_revoked" });
  renderCard(shop, backend);
  await screen.findByText(/Backstage could not read from Berth/, {}, patiently);
  assert.equal((await fetch(`${backend.url}/shop`)).status, 503);
});

void test("the browser gets nothing that viewers may not see, even if the token is too strong", async (t) => {
  const viewerToken = await issueToken({ role: "deployer", environment: "-" });
  const answer = await (await fetch(`${(await startBackend(t, { viewerToken })).url}/shop`)).text();
  assert.match(answer, /CRASH_LOOP/);
  for (const hidden of [viewerToken, password, "simulated crash", "keeps exiting"])
    assert.ok(!answer.includes(hidden), hidden);
});

void test("the backend answers only a signed-in user, about an entity that names one app", async (t) => {
  const { url } = await startBackend(t);
  const anonymous = { headers: { Authorization: mockCredentials.none.header() } };
  assert.equal((await fetch(`${url}/shop`, anonymous)).status, 401);
  assert.equal((await fetch(`${url}/missing`)).status, 404);
  assert.equal((await fetch(`${url}/plain`)).status, 404);
  assert.equal((await fetch(`${url}/greedy`)).status, 400);
});
