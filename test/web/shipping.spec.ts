import { expect } from "@playwright/test";
import { act, checkAccessibility, openAs, outcomes, rowOf, stateOf, test } from "./fixtures";
import { admin, adminToken, deploy, guardedURL, issueToken, newEnvironment } from "./stack";

test.use({ baseURL: guardedURL });

const running = (image: string) => ({ spec: { image, replicas: 1 } });

test("a promotion is planned, approved by a second person, and undone", { tag: "@main" }, async ({ page, context }) => {
  await Promise.all(["trial", "live"].map((id) => newEnvironment(id)));
  await Promise.all(
    ["api", "web"].flatMap((id) => [deploy(id, running("nginx:2"), "trial"), deploy(id, running("nginx:1"), "live")]),
  );
  await admin.updateEnvironment({ path: { environmentId: "live" }, body: { policy: { requiredApprovals: 1 } } });
  const imageOf = async (appServiceId: string) =>
    (await admin.getAppService({ path: { environment: "live", appServiceId } })).spec.image;

  const author = await issueToken({ role: "deployer", environment: "live" }, { role: "viewer", environment: "trial" });
  await openAs(page, "/versions?environments=trial,live", author.secret);
  await expect(rowOf(page, "api")).toContainText(/nginx:2.*nginx:1/);
  await page.getByRole("button", { name: "Promote 2 apps to live" }).click();
  await expect(page.getByRole("table", { name: "Changes to environments/live/appServices/web" })).toContainText(
    "nginx:2",
  );
  await page.getByRole("button", { name: "Request approval" }).click();
  await expect(stateOf(page)).toHaveText("Awaiting approval");
  await expect(page.getByRole("button", { name: "Approve" })).toBeHidden();
  expect(await imageOf("web")).toBe("nginx:1");

  const other = await context.newPage();
  await openAs(
    other,
    "/releases?state=AWAITING_APPROVAL",
    (await issueToken({ role: "approver", environment: "live" })).secret,
  );
  await rowOf(other, "2 apps in live").getByRole("link").click();
  await act(other, "Approve", { Note: "Looks right" });
  await expect(stateOf(other)).toHaveText("Succeeded");
  await other.close();
  await expect(page.getByRole("region", { name: "Wave 1" })).toContainText("2 of 2 ready");
  await expect(page.getByRole("region", { name: "Summary" })).toContainText("Looks right");
  expect(await imageOf("web")).toBe("nginx:2");

  await act(page, "Undo");
  await expect(stateOf(page)).toHaveText("Rolled back");
  expect([await imageOf("api"), await imageOf("web")]).toEqual(["nginx:1", "nginx:1"]);

  await page.goto("/environments/live/appServices/web");
  await act(page, "Change image", { Image: "nginx:3" });
  await expect(stateOf(page)).toHaveText("Awaiting approval");
  await act(page, "Cancel the release");
  await expect(stateOf(page)).toHaveText("Cancelled");

  await page.goto("/environments/live");
  await expect(rowOf(page, "web")).toBeVisible();
  await expect(await act(page, "New app", { Name: "web", Image: "nginx:4" })).toContainText(
    "already has an app named web",
  );

  const changes = [{ app: "environments/live/appServices/web", delete: { deleteStorage: true } }];
  await admin.createRelease({ query: { releaseId: "wipe" }, body: { changes } });
  await page.goto("/releases/wipe");
  await expect(page.getByRole("region", { name: "Wave 1" })).toContainText("Deletes its storage for good");
  await admin.cancelRelease({ path: { releaseId: "wipe" }, body: {} });
});

test("a promotion does not replace a deploy that it has not shown", async ({ page }) => {
  await Promise.all(["ahead", "behind"].map((id) => newEnvironment(id)));
  await Promise.all([deploy("web", running("nginx:2"), "ahead"), deploy("web", running("nginx:1"), "behind")]);
  await openAs(page, "/versions?environments=ahead,behind", adminToken);
  await rowOf(page, "web").getByRole("button").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("nginx:2");
  await deploy("web", running("nginx:hotfix"), "behind");
  await dialog.getByRole("button", { name: "Release" }).click();
  await expect(dialog.getByRole("alert")).toContainText("The change was not made");
  const app = await admin.getAppService({ path: { environment: "behind", appServiceId: "web" } });
  expect(app.spec.image).toBe("nginx:hotfix");
});

test("a secret is set, given to an app, rotated and revoked", async ({ page }) => {
  const environment = await newEnvironment("vault");
  await openAs(page, `${environment}/secrets`, adminToken);
  await act(page, "New secret", { Name: "db", Key: "password", Value: "first-marker" });
  const secret = page.getByRole("region", { name: "Secret", exact: true });
  await expect(secret).toContainText("password");

  await page.getByRole("link", { name: "Secrets" }).click();
  const refused = await act(page, "New secret", { Name: "db", Key: "other", Value: "x" });
  await expect(refused.getByRole("alert")).toContainText("The change was not made");

  const env = [{ name: "PASSWORD", valueFrom: { secretKeyRef: { name: "db", key: "password" } } }];
  await deploy("web", { spec: { ...running("nginx:1").spec, env } }, "vault");
  const path = { environment: "vault", appServiceId: "web" };
  await admin.pauseAppService({ path });
  await page.goto(`${environment}/secrets/db`);
  await act(page, "Set values", { "Or paste a .env file": "export password='second-marker'" });
  await expect(outcomes(page)).toContainText("Stored version 2");
  await expect(rowOf(page, "vault / web")).toContainText("holds version 1");
  await admin.resumeAppService({ path });
  await expect(secret.getByRole("status")).toHaveText("Rotated");
  await expect(page.locator("body")).not.toContainText("-marker");

  await act(page, "Roll back to version 1");
  await expect(secret).toContainText("Version3");
  await act(page, "Revoke all");
  await expect(page.getByRole("button", { name: /^Roll back/ })).toHaveCount(0);
});

test("a deployer opens and closes a preview", async ({ page }) => {
  const source = await newEnvironment("forked", { policy: { previews: { hostSuffix: "preview.example.com" } } });
  const served = { ports: [{ name: "main", containerPort: 80 }], routes: [{ host: "forked.example.com" }] };
  await deploy("web", { spec: { ...running("nginx:1").spec, ...served } }, "forked");
  await openAs(page, `${source}/previews`, (await issueToken({ role: "deployer", environment: "forked" })).secret);
  await act(page, "New preview", { Name: "pr-42", "Image of web": "nginx:42" });
  await expect(rowOf(page, "nginx:42")).toContainText("Ready");

  await page.getByRole("main").getByRole("link", { name: "forked" }).click();
  await expect(rowOf(page, "pr-42")).toContainText("forked-pr-42.preview.example.com");
  await act(page, "Delete pr-42");
  await expect(page.getByText("There are no previews")).toBeVisible();
});

test("a canary shows its steps and its check, and is advanced and aborted", async ({ page }) => {
  const steps = [10, 50].map((percent) => ({ percent, manual: true }));
  const checks = [{ name: "errors", query: "vector(0.005)", max: 0.01, warmUpSeconds: 0, intervalSeconds: 1 }];
  const rollout = { minReadySeconds: 0, drainSeconds: 0, canary: { steps, checks } };
  await openAs(
    page,
    await deploy("gradual", { spec: { image: "nginx:1", ports: [{ name: "main", containerPort: 80 }], rollout } }),
    adminToken,
  );
  await act(page, "Change image", { Image: "nginx:2" });
  const canary = page.getByRole("region", { name: "Canary" });
  const step = canary.locator("[aria-current=step]");
  await expect(step).toContainText("10%");
  await expect(canary.getByRole("figure")).toContainText("GoodIt is 0.005. It must be at most 0.01.");
  await expect(canary.locator("canvas")).toBeVisible();
  await checkAccessibility(page, "a canary");

  await act(page, "Advance");
  await expect(step).toContainText("50%");
  await act(page, "Abort");
  await expect(stateOf(page)).toHaveText("Failed");
  await expect(canary).toContainText("0% of the traffic");
});
