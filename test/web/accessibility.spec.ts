import { expect } from "@playwright/test";
import { checkAccessibility, test } from "./fixtures";
import { admin, deploy, guardedURL, newEnvironment } from "./stack";

test.use({ reducedMotion: "reduce" });

const path = { environment: "tour", appServiceId: "web" };
const [environment, app] = ["/environments/tour", "/environments/tour/appServices/web"];

/** Each page, and the buttons of its dialogs. */
const pages: Record<string, string[]> = {
  "/?q=tour": ["New app"],
  "/environments": ["New environment"],
  "/versions?environments=tour": [],
  "/releases": [],
  "/releases/tour": ["Undo"],
  "/audit?environment=tour": [],
  "/tokens?environment=tour": ["New token"],
  "/clusters": [],
  "/nowhere": [],
  [environment]: [],
  [`${environment}/secrets`]: [],
  [`${environment}/secrets/db`]: ["Set values"],
  [`${environment}/previews`]: ["New preview"],
  [`${environment}/webhooks`]: [],
  [`${environment}/webhooks/chat`]: ["Edit"],
  [`${environment}/settings`]: [],
  [`${environment}/appServices/broken`]: [],
  [app]: ["Scale"],
  [`${app}/instances`]: [],
  [`${app}/logs`]: [],
  [`${app}/terminal`]: ["Connect"],
  [`${app}/tasks`]: ["Run a task"],
  [`${app}/spec`]: ["Edit variables", "Edit routes", "Edit the spec"],
  [`${app}/revisions`]: [],
  [`${app}/history`]: [],
};

test.beforeAll(async () => {
  await newEnvironment("tour", { policy: { allowExec: true, previews: {} } });
  await admin.createWebhook({
    path,
    query: { webhookId: "chat" },
    body: { url: "https://chat.example.com", disabled: true },
  });
  for (const password of ["one", "two"])
    await admin.applySecret({ path: { ...path, secretId: "db" }, body: { data: { password } } });
  await admin.applyAppService({
    path: { ...path, appServiceId: "broken" },
    body: { spec: { image: "nginx:sim-crash", replicas: 1 } },
  });
  await deploy("web", { spec: { image: "nginx:1", replicas: 1, env: [{ name: "MODE", value: "tour" }] } }, "tour");
  const { name = "" } = await admin.createTask({ path, body: { command: ["true"] } });
  pages[`/${name}`] = [];
  await admin.createRelease({
    query: { releaseId: "tour" },
    body: { changes: [{ app: app.slice(1), image: "nginx:2" }] },
  });
  await admin.waitRelease({ path: { releaseId: "tour" } });
});

// A failure would start a new worker, which would try to make all of that again.
test.describe.configure({ mode: "serial" });

const screens = [
  { name: "a wide, light screen", colorScheme: "light", viewport: { width: 1280, height: 800 } },
  { name: "a dark phone", colorScheme: "dark", viewport: { width: 390, height: 800 } },
] as const;

for (const { name, colorScheme, viewport } of screens) {
  test(`every page passes an accessibility check on ${name}`, async ({ page }) => {
    test.slow();
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    await page.goto("/docs");
    await checkAccessibility(page, "the reference");
    await page.goto(guardedURL);
    await checkAccessibility(page, "signing in");
    for (const [address, buttons] of Object.entries(pages)) {
      await page.goto(address);
      await checkAccessibility(page, address);
      for (const name of buttons) {
        await page.getByRole("button", { name, exact: true }).click();
        await checkAccessibility(page, `${name} on ${address}`);
        await page.keyboard.press("Escape");
        await expect(page.getByRole("dialog")).toBeHidden();
      }
    }
  });
}
