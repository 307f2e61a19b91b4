import { Berth } from "@berth/client";
import { expect } from "@playwright/test";
import { act, openAs, outcomes, rowOf, submit, test } from "./fixtures";
import { admin, adminToken, deploy, guardedURL, issueToken, newEnvironment } from "./stack";

test.use({ baseURL: guardedURL });

test("an admin adds a cluster and an environment, and sets its quota", async ({ page }) => {
  await openAs(page, "/clusters", adminToken);
  await expect(rowOf(page, "local")).toContainText("Connected");
  await act(page, "New cluster", { Name: "west" });
  await expect(rowOf(page, "west")).toContainText("Never connected");
  await act(page, "Delete west");
  await expect(rowOf(page, "west")).toBeHidden();

  await page.getByRole("link", { name: "Environments" }).click();
  await page.getByRole("button", { name: "New environment" }).click();
  await page.getByLabel("Name", { exact: true }).fill("metered");
  await page.getByLabel("Cluster", { exact: true }).selectOption("local");
  await submit(page);
  await page.getByRole("link", { name: "Settings" }).click();
  await deploy("web", { spec: { image: "nginx:1.27", resources: { requests: { cpu: "250m" } } } }, "metered");
  await page.getByRole("button", { name: "Edit" }).click();
  const settings = page.getByRole("textbox", { name: "Settings, as YAML" });
  await settings.fill("policy: {maxApps: 010}");
  await expect(page.getByRole("dialog")).toContainText("010 is not a clear number");
  await settings.fill("policy: {quota: {cpu: 2}}");
  await submit(page);
  await expect(rowOf(page, "CPU").first().getByRole("cell")).toHaveText(["CPU", "500m", "2"]);

  await page.goto("/audit?environment=metered&type=UPDATED");
  await expect(page.getByRole("list", { name: "History" })).toContainText(/policy\.quota.*unset →/);
});

test("an environment's admin issues and revokes a token, and an auditor only looks", async ({ page }) => {
  await newEnvironment("team");
  await openAs(page, "/tokens", (await issueToken({ role: "admin", environment: "team" })).secret);
  await expect(page.getByRole("link", { name: "Clusters" })).toBeHidden();
  await act(page, "New token", { "What it is for": "pipeline" });
  const pipeline = new Berth({ url: guardedURL, token: await page.getByLabel("Secret").inputValue() });
  await submit(page);
  expect((await pipeline.getCaller()).grants).toMatchObject([{ role: "deployer", environment: "team" }]);
  await expect(
    pipeline.freezeEnvironment({ path: { environmentId: "team" }, body: { message: "Mine" } }),
  ).rejects.toMatchObject({ code: 403 });

  await act(page, "Revoke pipeline");
  await expect(outcomes(page)).toContainText("Revoked pipeline");
  await expect(pipeline.getCaller()).rejects.toMatchObject({ code: 401 });

  await page.getByRole("button", { name: "Sign out" }).click();
  await openAs(page, "/tokens", (await issueToken({ role: "auditor", environment: "team" })).secret);
  await expect(rowOf(page, "admin in team")).toBeVisible();
  await expect(page.getByRole("main").getByRole("button")).toHaveCount(0);
  await page.getByRole("link", { name: "Audit trail" }).click();
  await page.getByLabel("Kind of event").selectOption("Write refused");
  await expect(page.getByRole("list", { name: "History" }).getByRole("listitem")).toHaveText([/pipeline/]);
  await page.getByLabel("Until").fill("2020-01-01");
  await expect(page.getByText("No such events are kept")).toBeVisible();
});

test("a token whose answer was lost does not stay valid", async ({ page, relay }) => {
  await openAs(page, `${relay.url}/tokens`, adminToken);
  relay.writeFault = "drop the reply";
  const dialog = await act(page, "New token", { "What it is for": "unheld" });
  await expect(dialog.getByRole("alert")).toContainText("may have been made");
  relay.writeFault = undefined;
  await submit(page);
  await expect(dialog.getByRole("alert")).toContainText("that token has been revoked");
  const { tokens = [] } = await admin.listTokens({ query: { pageSize: 1000 } });
  expect(tokens.map(({ displayName }) => displayName)).not.toContain("unheld");
});

test("a webhook shows its secret once, and its deliveries", async ({ page, relay }) => {
  const environment = await newEnvironment("hooked");
  await openAs(page, `${environment}/webhooks`, adminToken);
  await act(page, "New webhook", { Name: "chat", URL: `${relay.url}/hook`, Events: "created" });
  await expect(page.getByLabel("Secret", { exact: true })).toHaveValue(/^whsec_/);
  await submit(page);
  await deploy("web", { spec: { image: "nginx:1.27", replicas: 0 } }, "hooked");
  await page.getByRole("link", { name: "chat" }).click();
  await expect(page.getByRole("table", { name: "Deliveries" })).toContainText("The last got");
  await page.getByRole("button", { name: "Send again" }).first().click();
  await submit(page);
  await expect(outcomes(page)).toContainText("will be sent again");
  await act(page, "Delete");
  await expect(page.getByText("There are no webhooks")).toBeVisible();
});
