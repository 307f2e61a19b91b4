import { expect } from "@playwright/test";
import { act, stateOf, test } from "./fixtures";
import { admin, deploy, inDev } from "./stack";

test("create an app, fail a rollout, read the cause and roll back", { tag: "@main" }, async ({ page }) => {
  await page.goto("/environments/dev");
  await act(page, "New app", { Name: "shop", Image: "nginx:1.27", Port: "80", Variables: "MODE=a=b" });
  await expect(page).toHaveURL("/environments/dev/appServices/shop");
  await expect(stateOf(page)).toHaveText("Ready");

  await act(page, "Change image", { Image: "nginx:sim-crash", Note: "Try the new build" });
  await expect(stateOf(page)).toHaveText("Failed");
  const rollout = page.getByRole("region", { name: "Rollout" });
  const [problem] = (await admin.getAppService({ path: inDev("shop") })).status?.problems ?? [];
  for (const text of [
    "Revision 2 has failed",
    "2 pods on an earlier revision",
    "CRASH_LOOP",
    problem?.hint ?? "a hint",
  ]) {
    await expect(rollout).toContainText(text);
  }
  await expect(rollout.getByRole("log", { name: "Last output" })).toHaveText(problem?.logTail ?? "some output");

  await page.getByRole("button", { name: "Roll back" }).click();
  const dialog = page.getByRole("dialog");
  await expect(dialog.locator(".removed")).toContainText("nginx:sim-crash");
  await expect(dialog.locator(".added")).toContainText("nginx:1.27");
  await dialog.getByRole("button", { name: "Roll back" }).click();
  await expect(rollout).toContainText("Revision 3 is ready");
  expect((await admin.getAppService({ path: inDev("shop") })).spec).toEqual({
    image: "nginx:1.27",
    env: [{ name: "MODE", value: "a=b" }],
    ports: [{ name: "main", containerPort: 80 }],
  });

  await page.getByRole("link", { name: "History" }).click();
  const events = page.getByRole("list", { name: "History" }).getByRole("listitem");
  await expect(events).toContainText([
    "Revision 3",
    "Revision 3",
    "CRASH_LOOP",
    "Try the new build",
    "Revision 1",
    "Revision 1",
  ]);

  await events.getByRole("link", { name: "Revision 2" }).first().click();
  // The address alone leads to the same view.
  await page.reload();
  await expect(page.getByRole("region", { name: "Revision" })).toContainText("CRASH_LOOP");
  await expect(page.getByRole("log", { name: "Last output" })).toHaveText(problem?.logTail ?? "some output");
  await expect(page.locator(".added")).toContainText("image: nginx:sim-crash");

  await page.getByRole("button", { name: "Roll back to this" }).click();
  await expect(dialog.getByRole("alert")).toContainText("That revision failed");
  await page.goBack();
  await expect(dialog).toBeHidden();
});

test("scale, restart and go back to a chosen revision", async ({ page }) => {
  await page.goto(await deploy("worker"));
  const rollout = page.getByRole("region", { name: "Rollout" });
  await act(page, "Scale", { Pods: "3" });
  await expect(rollout).toContainText("3 pods available");
  await act(page, "Restart");
  await expect(rollout).toContainText("Revision 3 is ready");
  await act(page, "Change image", { Image: "nginx:1.28" });
  await expect(rollout).toContainText("Revision 4 is ready");

  await page.getByRole("link", { name: "Revisions" }).click();
  await page.getByRole("navigation", { name: "Revisions" }).getByText("Revision 1").click();
  await expect(await act(page, "Roll back to this")).toBeHidden();
  expect(await admin.getAppService({ path: inDev("worker") })).toMatchObject({
    spec: { image: "nginx:1.27", replicas: 3 },
    rollback: { revision: 1 },
  });
});

test("a write does not overwrite one that came after its dialog opened", async ({ page }) => {
  await page.goto(await deploy("contested"));
  await page.getByRole("button", { name: "Change image" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Image").fill("nginx:mine");
  await admin.updateAppService({
    path: inDev("contested"),
    query: { message: "Urgent fix" },
    body: { spec: { image: "nginx:theirs" } },
  });
  await expect(page.locator(".heading .mono").first()).toHaveText("nginx:theirs");

  await dialog.getByRole("button", { name: "Deploy" }).click();
  await expect(dialog.getByRole("alert")).toContainText("The app has changed");
  await expect(dialog.getByRole("alert")).toContainText("Updated by admin: Urgent fix");
  await expect(dialog.locator(".added")).toContainText("nginx:theirs");
  await dialog.getByLabel("Image").press("Enter");
  await expect(dialog.getByRole("checkbox")).toBeFocused();
  const image = async () => (await admin.getAppService({ path: inDev("contested") })).spec.image;
  expect(await image()).toBe("nginx:theirs");

  await dialog.getByRole("checkbox").check();
  await dialog.getByRole("button", { name: "Deploy anyway" }).click();
  await expect(dialog).toBeHidden();
  expect(await image()).toBe("nginx:mine");
});

test("markup stays text", async ({ page }) => {
  const markup = `<img id="injected" src="x" onerror="alert(1)"><b>bold</b>`;
  const app = await deploy("markup", { annotations: { note: markup }, spec: { image: "nginx:1.27", args: [markup] } });
  const staysText = async (within = page.getByRole("main")) => {
    await expect(within).toContainText(markup);
    await expect(page.locator("#injected")).toHaveCount(0);
  };
  for (const tab of ["/spec", "/revisions", ""]) {
    await page.goto(app + tab);
    await staysText();
  }

  await act(page, "Restart", { Note: markup });
  await staysText(page.getByRole("list", { name: "History" }));

  // The form cannot make the server quote markup, but an unknown field does.
  await page.route("**/appServices/markup", (route) => route.continue({ postData: { [`<b id='injected'>`]: 1 } }));
  const dialog = await act(page, "Change image", { Image: "nginx:1.28" });
  await expect(dialog.getByRole("alert")).toContainText("<b id='injected'>");
  await expect(page.locator("#injected")).toHaveCount(0);
});

test("bad input names its field, and nothing that was typed is lost", async ({ page }) => {
  await page.goto("/environments/prod");
  const dialog = await act(page, "New app", { Name: "small", Image: "nginx:1.27", Pods: "1" });
  await expect(dialog.getByRole("alert")).toContainText("Pods: ");
  await expect(dialog.getByLabel("Name", { exact: true })).toHaveValue("small");
});

test("the keyboard alone finds an app and scales it", async ({ page }) => {
  await deploy("keys");
  await page.goto("/");
  await expect(page.getByRole("searchbox")).toBeVisible();
  await page.keyboard.press("/");
  await page.keyboard.type("keys");
  await expect(page).toHaveURL("/?q=keys");
  await expect(page.getByRole("row")).toHaveCount(2);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("main")).toBeFocused();

  // Past the two links of the breadcrumb, and Restart.
  for (let i = 0; i < 4; i++) await page.keyboard.press("Tab");
  const scale = page.getByRole("button", { name: "Scale" }).first();
  await expect(scale).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog").getByLabel("Pods")).toBeFocused();
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("region", { name: "Rollout" })).toContainText("3 pods available");
  await expect(scale).toBeFocused();
});

test("pages say when there is nothing to show", async ({ page }) => {
  await admin.createEnvironment({ query: { environmentId: "bare" }, body: { cluster: "local" } });
  for (const [address, text] of Object.entries({
    "/environments/bare": "No apps yet",
    "/nowhere": "There is no such page",
    "/environments/nowhere": "There is no such environment",
    "/environments/dev/appServices/nothing": "There is no such app",
  })) {
    await page.goto(address);
    await expect(page.getByRole("heading", { name: text })).toBeVisible();
  }
});

test("the theme follows the system until one is chosen", async ({ page }) => {
  const [dark, light] = ["rgb(13, 16, 21)", "rgb(247, 248, 250)"];
  await page.emulateMedia({ colorScheme: "dark" });
  await page.goto("/");
  await expect(page.locator("body")).toHaveCSS("background-color", dark);
  await page.getByLabel("Theme").selectOption("light");
  await page.reload();
  await expect(page.locator("body")).toHaveCSS("background-color", light);
});
