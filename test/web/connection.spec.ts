import { expect, type Page } from "@playwright/test";
import { act, stateOf, test } from "./fixtures";
import { admin, deploy, inDev } from "./stack";

test("a lost connection is shown, and what was missed arrives", async ({ page, relay }) => {
  await page.goto(relay.url + (await deploy("outage")));
  await expect(page.getByRole("button", { name: "Restart" })).toBeVisible();
  relay.down();
  await expect(page.getByText("Connection lost")).toBeVisible();
  const dialog = await act(page, "Restart");
  await expect(dialog.getByRole("alert")).toContainText("The server did not answer");
  await page.keyboard.press("Escape");

  await admin.updateAppService({ path: inDev("outage"), body: { spec: { image: "nginx:sim-crash" } } });
  relay.up();
  await expect(stateOf(page)).toHaveText("Failed");
  await expect(page.getByText("Connection lost")).toBeHidden();
  await expect(page.getByRole("list", { name: "History" })).toContainText("nginx:sim-crash");
});

test("after an expired cursor, apps that went meanwhile are gone", async ({ page, relay }) => {
  await Promise.all([deploy("expiry-stays"), deploy("expiry-goes")]);
  await page.goto(`${relay.url}/?q=expiry`);
  const rows = page.getByRole("row").getByRole("link");
  await expect(rows).toHaveText([/expiry-goes/, /expiry-stays/]);
  // A real cursor lasts a day.
  await page.route(/:watch\?cursor=/, (route) => {
    const error = { code: 410, message: "list again", details: [{ reason: "CURSOR_EXPIRED" }] };
    return route.fulfill({ status: 410, json: { error } });
  });
  relay.down();
  const { uid } = await admin.getAppService({ path: inDev("expiry-goes") });
  await admin.deleteAppService({ path: inDev("expiry-goes") });
  expect((await admin.waitAppService({ path: inDev("expiry-goes"), query: { uid } })).outcome).toBe("DELETED");
  relay.up();
  await expect(rows).toHaveText([/expiry-stays/]);
});

/** A headless browser's tabs are all visible, so this plays its part. */
const setHidden = (page: Page, value: boolean) =>
  page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, value);

test("hidden tabs leave the browser's six connections free", async ({ page, context }) => {
  await deploy("tabs");
  for (let i = 0; i < 7; i++) {
    const tab = i === 0 ? page : await context.newPage();
    await tab.goto("/?q=tabs");
    await expect(tab.getByRole("link", { name: "tabs" })).toBeVisible();
    await setHidden(tab, true);
  }
  await admin.updateAppService({ path: inDev("tabs"), body: { spec: { image: "nginx:1.28" } } });
  await setHidden(page, false);
  await expect(page.getByRole("cell", { name: "nginx:1.28" })).toBeVisible();
});
