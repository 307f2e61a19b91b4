import { expect, type Page } from "@playwright/test";
import { parseDotenv } from "../../console/src/write/dotenv";
import { act, outcomes, stateOf, submit, test } from "./fixtures";
import { startProxy } from "./proxy";
import { admin, deploy, inDev, newEnvironment } from "./stack";

const specOf = async (id: string) => (await admin.getAppService({ path: inDev(id) })).spec;
const generationOf = async (id: string) => (await admin.getAppService({ path: inDev(id) })).generation;
const warningOf = (page: Page) => page.getByRole("dialog").getByRole("alert");

test("a restart whose answers are lost is made once, even from a new dialog", async ({ page, relay }) => {
  await page.goto(relay.url + (await deploy("lost")));
  relay.writeFault = "drop the reply";
  await act(page, "Restart");
  await expect(warningOf(page)).toContainText("The change may have been made");
  await page.keyboard.press("Escape");

  relay.writeFault = undefined;
  await act(page, "Restart");
  await expect(outcomes(page)).toContainText("Restarted lost as revision 2");
  expect(await generationOf("lost")).toBe(2);

  await act(page, "Restart");
  await expect(outcomes(page)).toContainText("Restarted lost as revision 3");
});

test("a proxy's 504 is not reported as a refusal", async ({ page, relay }, info) => {
  const proxy = await startProxy(relay.url, info.outputPath("traefik.yaml"));
  try {
    await page.goto(proxy.url + (await deploy("proxied")));
    relay.writeFault = "hold the reply";
    await act(page, "Restart");
    await expect(warningOf(page)).toContainText(/may have been made.*504/);
    relay.writeFault = undefined;
    await submit(page);
    await expect(outcomes(page)).toContainText("Restarted proxied as revision 2");
    expect(await generationOf("proxied")).toBe(2);
  } finally {
    proxy.stop();
  }
});

test("a refusal that comes after its dialog was closed is still shown", async ({ page }) => {
  await page.goto(await deploy("closed"));
  let letThrough: (value?: unknown) => void = () => undefined;
  const held = new Promise((resolve) => (letThrough = resolve));
  await page.route("**/appServices/closed", (route) => held.then(() => route.continue()));
  const dialog = await act(page, "Change image", { Image: "not an image" });
  await dialog.getByRole("button", { name: "Close" }).click();
  letThrough();
  await expect(outcomes(page)).toContainText("the change was not made");
});

test("a deploy that changes nothing says so", async ({ page }) => {
  await page.goto(await deploy("same"));
  await act(page, "Change image");
  await expect(outcomes(page)).toContainText("Nothing changed");
});

test("a dialog keeps its fields while the app changes", async ({ page }) => {
  await page.goto(await deploy("steady", { spec: { image: "nginx:1.27", resources: { requests: { cpu: "10m" } } } }));
  await page.getByRole("button", { name: "Scale" }).click();
  const pods = page.getByRole("dialog").getByLabel("Pods");
  await pods.fill("7");
  await admin.updateAppService({ path: inDev("steady"), body: { spec: { autoscaling: { maxReplicas: 3 } } } });
  await expect(page.getByText("Autoscaled, up to 3 pods")).toBeVisible();
  await expect(pods).toHaveValue("7");
});

test("a paused change is not shown as done, and can be resumed", async ({ page }) => {
  const app = await deploy("paused");
  await page.goto(`${app}/spec`);
  await act(page, "Pause");
  await expect(stateOf(page)).toContainText("Paused");
  await act(page, "Change image", { Image: "nginx:1.28" });
  await page.getByRole("link", { name: "Overview" }).click();
  const rollout = page.getByRole("region", { name: "Rollout" });
  await expect(rollout).toContainText(/Revision 2 is held by a pause.*Pods replaced0 of 2/);
  await act(page, "Resume");
  await expect(rollout).toContainText("Revision 2 is ready");
});

test("a deleted app shows who deleted it, and comes back", async ({ page }) => {
  await page.goto(`${await deploy("gone")}/spec`);
  await act(page, "Delete", { Note: "No longer needed" });
  await expect(page.getByRole("button", { name: "Undelete" })).toBeVisible();
  await expect(page.getByRole("list", { name: "History" })).toContainText(/anonymous.*No longer needed/);
  await act(page, "Undelete");
  await expect(stateOf(page)).toHaveText("Ready");
});

test(
  "variables, routes, resources and the whole spec are edited beside their difference",
  { tag: "@main" },
  async ({ page }) => {
    const env = [
      { name: "OLD", value: "1" },
      { name: "KEPT", value: "two\nlines" },
    ];
    const spec = { image: "nginx:1.27", env, ports: [{ name: "main", containerPort: 80 }] };
    await page.goto(`${await deploy("edited", { labels: { team: "edit" }, spec })}/spec`);
    const dialog = page.getByRole("dialog");
    const edit = async (button: string, change: () => Promise<void>, added: string) => {
      await page.getByRole("button", { name: button }).click();
      await change();
      await expect(dialog.locator(".added").filter({ hasText: added })).toBeVisible();
      await submit(page);
      await expect(dialog).toBeHidden();
      // The next dialog starts from the spec that the page shows.
      await expect(page.getByRole("table", { name: "Spec", exact: true })).toContainText(added);
    };

    await edit(
      "Edit variables",
      async () => {
        await dialog.getByRole("group", { name: "Variable 1" }).getByRole("button", { name: "Remove" }).click();
        await dialog.getByLabel("Paste a .env file").fill('# Mode\nexport B="1"');
      },
      "name: B",
    );
    await edit(
      "Edit routes",
      async () => {
        await dialog.getByRole("button", { name: "Add a route" }).click();
        await dialog.getByLabel("Host").fill("edited.example.com");
      },
      "edited.example.com",
    );
    await edit("Edit resources", () => dialog.getByLabel("Memory limit").fill("64Mi"), "64Mi");
    await edit(
      "Edit the spec",
      async () => {
        await dialog.getByRole("textbox", { name: "Spec, as YAML" }).press("ControlOrMeta+End");
        await page.keyboard.insertText("replicas: 3: [");
        await expect(warningOf(page)).toContainText("This cannot be read yet");
        for (let i = 0; i < 3; i++) await page.keyboard.press("Backspace");
      },
      "replicas: 3",
    );

    expect(await specOf("edited")).toMatchObject({
      env: [env[1], { name: "B", value: "1" }],
      routes: [{ host: "edited.example.com" }],
      resources: { limits: { memory: "64Mi" } },
      replicas: 3,
    });
    expect((await admin.getAppService({ path: inDev("edited") })).labels).toEqual({ team: "edit" });
  },
);

test("a frozen environment offers only what a freeze allows", async ({ page }) => {
  const environment = await newEnvironment("winter");
  const app = await deploy("web", undefined, "winter");
  await page.goto(`${environment}/settings`);
  await act(page, "Freeze", { Reason: "Holiday" });
  await expect(page.getByText("Holiday")).toBeVisible();
  await expect(page.getByRole("button", { name: "New app" })).toBeHidden();
  await page.goto(app);
  await expect(page.locator(".heading").getByRole("button")).toHaveText(["Scale", "Roll back"]);
  await page.goto(`${environment}/settings`);
  await act(page, "Unfreeze");
  await expect(page.getByRole("button", { name: "New app" })).toBeVisible();
});

test("pasted .env lines are read as a shell would read them", () => {
  const cases: [string, Record<string, string>][] = [
    ['\uFEFFexport A="1"\r\n\r\n# comment\r\nB = two words \r\n', { A: "1", B: "two words" }],
    ["A=p#ss # comment\nB=#hash\nC= # nothing\nD=", { A: "p#ss", B: "#hash", C: "", D: "" }],
    [`A="x\\n\\"y\\"" # comment\nB='$raw\\n'\nC="two\nlines"`, { A: 'x\n"y"', B: "$raw\\n", C: "two\nlines" }],
    [`A="it\\'s"`, { A: "it's" }],
    ["URL=postgres://u:p@h/db?a=b\n  # indented\nexport=1", { URL: "postgres://u:p@h/db?a=b", export: "1" }],
  ];
  for (const [text, want] of cases) expect(Object.fromEntries(parseDotenv(text)), text).toEqual(want);
  for (const bad of ["A=1\njust words", 'A=1\nB="open', 'A=1\nB="a" b'])
    expect(() => parseDotenv(bad), bad).toThrow("Line 2");
});
