import { expect } from "@playwright/test";
import { openAs, rowOf, stateOf, test } from "./fixtures";
import { admin, adminToken, deploy, guardedURL, inDev, issueToken, newEnvironment } from "./stack";

test.use({ baseURL: guardedURL });

const idle = { image: "nginx:1.27", replicas: 0 };

test("a search for a label finds exactly that label", async ({ page }) => {
  const labels = { a: { team: "shop" }, b: { team: "shopping" }, c: { subteam: "shop" } };
  await Promise.all(Object.entries(labels).map(([id, labels]) => deploy(`labelled-${id}`, { labels, spec: idle })));
  await openAs(page, "/?q=labelled+team%3Dshop", adminToken);
  await expect(page.getByRole("row").getByRole("link")).toHaveText([/labelled-a/]);
  await expect(rowOf(page, "labelled-a")).toContainText("Scaled to zero");

  await page.goto("/?q=labelled&state=FAILED");
  await expect(page.getByRole("link", { name: "Failed 0" })).toHaveAttribute("aria-current", "true");
});

test("the address of a comparison names both revisions", async ({ page }) => {
  const release = (n: number) =>
    admin.applyAppService({ path: inDev("compared"), body: { spec: { ...idle, image: `nginx:${n}` } } });
  for (const n of [1, 2, 3]) await release(n);
  await openAs(page, "/environments/dev/appServices/compared/revisions", adminToken);
  await page.getByLabel("Compared with").selectOption("1");
  await release(4);
  await page.reload();
  await expect(page.locator(".removed, .added")).toHaveText([/nginx:1/, /nginx:3/]);

  await page.goto("/environments/dev/appServices/compared/revisions/3?against=99");
  await expect(page.getByText("Revision 99 is not kept")).toBeVisible();
});

test("apps leave and join the list as a label moves", async ({ page }) => {
  await newEnvironment("ours", { labels: { owner: "me" } });
  await newEnvironment("theirs");
  await Promise.all(["ours", "theirs"].map((environment) => deploy("web", { spec: idle }, environment)));
  await openAs(page, "/", (await issueToken({ role: "viewer", selector: { owner: "me" } })).secret);
  const rows = page.getByRole("row").getByRole("link");
  await expect(rows).toHaveText([/ours/]);
  await admin.updateEnvironment({ path: { environmentId: "theirs" }, body: { labels: { owner: "me" } } });
  await admin.updateEnvironment({ path: { environmentId: "ours" }, body: { labels: { owner: "you" } } });
  await expect(rows).toHaveText([/theirs/]);
});

test("an environment that is newer than the page is never said to be missing", async ({ page }) => {
  await openAs(page, "/environments", adminToken);
  await expect(page.getByRole("heading", { name: "dev" })).toBeVisible();
  const address = await newEnvironment("newborn");
  await page.evaluate((address) => {
    history.pushState(null, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
  }, address);
  await expect(page.getByRole("heading", { level: 1, name: /newborn|Not found/ })).toBeVisible();
  expect(await page.getByRole("heading", { level: 1 }).innerText()).toBe("newborn");
});

test("a phone shows each app's whole name and its reason", async ({ page }) => {
  const environment = "payments-staging-eu-west";
  await newEnvironment(environment);
  const path = { environment, appServiceId: "checkout-settlement-worker-with-a-long-name" };
  await admin.applyAppService({ path, body: { spec: { image: "nginx:sim-crash", replicas: 1 } } });
  await page.setViewportSize({ width: 390, height: 800 });
  await openAs(page, "/?q=payments", adminToken);
  const row = rowOf(page, path.appServiceId);
  await expect(row.getByText("Crash loop")).toBeInViewport({ ratio: 1 });
  const cut = await row
    .getByRole("cell")
    .evaluateAll((cells) => cells.filter((cell) => cell.scrollWidth > cell.clientWidth).length);
  expect(cut).toBe(0);
  await row.getByRole("link").click();
  await expect(stateOf(page)).toHaveText("Failed");
});
