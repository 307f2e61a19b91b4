import { Berth } from "@berth/client";
import { expect } from "@playwright/test";
import { signIn, test } from "./fixtures";
import { adminToken, loneURL } from "./stack";

test.use({ baseURL: loneURL });

const berth = new Berth({ url: loneURL, token: adminToken });
const [environments, appsInEach] = [20, 250];

test.beforeAll(async () => {
  await berth.createCluster({ query: { clusterId: "idle" } });
  const fill = async (environment: string) => {
    await berth.createEnvironment({ query: { environmentId: environment }, body: { cluster: "idle" } });
    for (let i = 0; i < appsInEach; i++) {
      const spec = { image: "nginx:1.27", ports: [{ name: "http", containerPort: 80 }] };
      await berth.applyAppService({ path: { environment, appServiceId: `app-${i}` }, body: { spec } });
    }
  };
  await Promise.all(Array.from({ length: environments }, (_, i) => fill(`team-${i}`)));
});

// The times are printed for the manual, and never asserted.
test("a fleet of 5,000 is drawn a page at a time, from one watch", async ({ page }) => {
  const calls: string[] = [];
  page.on("request", (request) => /appServices(:watch|\?|$)/.test(request.url()) && calls.push(request.url()));
  const rows = page.getByRole("row").getByRole("link");
  const time = async (what: string, action: () => Promise<unknown>, text: string) => {
    const start = performance.now();
    await action();
    await page.waitForFunction((text) => document.querySelector("main")?.textContent.includes(text), text);
    console.log(`${what}: ${Math.round(performance.now() - start)} ms`);
  };

  await page.goto("/");
  await time("first list", () => signIn(page, adminToken), "1–50 of 5,000 apps");
  await expect(rows).toHaveCount(50);
  await time("next page", () => page.getByText("Next").dispatchEvent("click"), "51–100 of 5,000 apps");
  await page.getByRole("button", { name: "Previous" }).press("Enter");
  await expect(page.getByText("1–50 of")).toBeVisible();
  await expect(page.getByRole("button", { name: "Previous" })).toBeFocused();

  await rows.last().click();
  await expect(page.getByText(/The cluster idle is disconnected|waiting for the cluster/)).toBeVisible();
  await page.goBack();
  await expect(rows.last()).toBeFocused();
  await expect(rows.last()).toBeInViewport();

  await time("search", () => page.getByLabel("Search apps").fill("team-7/app-24"), "team-7 / app-249");
  await expect(rows).toHaveCount(11);

  const path = { environment: "team-7", appServiceId: "app-249" };
  await time("live change", () => berth.updateAppService({ path, body: { spec: { image: "nginx:2" } } }), "nginx:2");
  expect(calls).toEqual([expect.stringContaining(":watch")]);
});
