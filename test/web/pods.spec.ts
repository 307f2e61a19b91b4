import { expect, type Page } from "@playwright/test";
import { act, outcomes, rowOf, test } from "./fixtures";
import { admin, anonymous, deploy, inDev, newEnvironment } from "./stack";

const outputOf = (page: Page) => page.getByRole("log", { name: "Output", exact: true });
const single = { spec: { image: "nginx:1.27", replicas: 1 } };

test(
  "a pod leads to its log, which goes on through a cut with no line lost or repeated",
  { tag: "@main" },
  async ({ page, relay }) => {
    await page.goto(`${relay.url}${await deploy("talker", single)}/instances`);
    await expect(rowOf(page, "talker-")).toContainText("Ready");
    await rowOf(page, "talker-").getByRole("link", { name: "Logs" }).click();
    const lines = outputOf(page).locator("p");
    await expect(lines.nth(1)).toBeVisible();

    relay.down();
    await expect(page.getByText("Reconnecting")).toBeVisible();
    async function read() {
      const texts = [];
      for await (const { text } of anonymous.streamLogs({ path: inDev("talker"), query: { tail: -1 } }))
        texts.push(text);
      return texts;
    }
    const before = await lines.count();
    await expect.poll(async () => (await read()).length).toBeGreaterThan(before + 1);
    const written = await read();
    relay.up();

    await expect(page.getByText("Live", { exact: true })).toBeVisible();
    await outputOf(page).evaluate((log) => log.scrollTo(0, 0));
    await expect(lines.nth(Math.min(written.length, 40) - 1)).toBeAttached();
    const shown = await lines.evaluateAll((all) => all.map((line) => line.lastChild?.textContent));
    expect(shown.slice(0, Math.min(written.length, 40))).toEqual(written.slice(0, 40));
  },
);

test("a log keeps 100,000 lines, draws only those in view, and can be searched", async ({ page, relay }) => {
  const app = await deploy("flood", { spec: { image: "nginx:sim-flood", replicas: 1 } });
  await page.goto(`${relay.url}${app}/logs?since=1h`);
  await expect(page.getByText("100,000 lines. This page keeps only the last")).toBeVisible();
  relay.down();
  await admin.deleteAppService({ path: inDev("flood") });
  await expect(page.getByText("Reconnecting")).toBeVisible();
  const lines = outputOf(page).locator("p");
  expect(await lines.count()).toBeLessThan(100);

  // The times are printed for the manual, and never asserted.
  const frames = await outputOf(page).evaluate(async (log) => {
    const times = [];
    for (let i = 0; i < 100; i++) {
      const start = performance.now();
      log.scrollTop = (log.scrollHeight * i) / 200;
      await new Promise(requestAnimationFrame);
      times.push(Math.round(performance.now() - start));
    }
    return times.sort((a, b) => a - b);
  });
  console.log(`a jump through the log: ${frames[50] ?? 0} ms, and at most ${frames[99] ?? 0} ms`);

  const text = await lines.first().evaluate((line) => line.lastChild?.textContent ?? "");
  await page.getByLabel("Search the log").fill(text.toUpperCase());
  await expect(page.getByText(/^1 of 100,000 lines/)).toBeVisible();
  await expect(lines).toHaveText([new RegExp(`${text}$`)]);
});

test("an app's output cannot hide or move text", async ({ page }) => {
  await page.goto(`${await deploy("noisy", { spec: { image: "nginx:sim-noisy", replicas: 1 } })}/logs`);
  await expect(outputOf(page)).toContainText("The rest of this line is left out");
  await expect(outputOf(page)).toContainText("simulated line");
  expect(await outputOf(page).textContent()).not.toMatch(/(?!\t)\p{Cc}/u);
});

test("a terminal runs a shell where the policy allows it", { tag: "@main" }, async ({ page }) => {
  await newEnvironment("shell");
  const app = await deploy("web", single, "shell");
  await page.goto(app);
  await expect(page.getByRole("link", { name: "Logs" })).toBeVisible();
  await expect(page.getByRole("link", { name: "Terminal" })).toBeHidden();

  await admin.updateEnvironment({ path: { environmentId: "shell" }, body: { policy: { allowExec: true } } });
  await page.goto(`${app}/terminal`);
  await page.getByRole("button", { name: "Connect" }).click();
  const terminal = page.getByRole("region", { name: "Terminal" });
  await expect(terminal).toContainText("Connected to web in web-");
  await page.keyboard.type("echo <b>one</b>   two\n");
  await expect(terminal.locator(".xterm-rows")).toContainText("<b>one</b> two");
  await page.keyboard.type("exit 7\n");
  await expect(terminal).toContainText("The command exited with 7");
});

test("tasks are run, followed and cancelled, and a migration is one of them", async ({ page }) => {
  const app = await deploy("chores", { spec: { ...single.spec, preDeploy: { command: ["migrate"] } } });
  await page.goto(`${app}/tasks`);
  await expect(rowOf(page, "Migration")).toContainText("Succeeded");

  const task = page.getByRole("region", { name: "Task", exact: true });
  await act(page, "Run a task", { Command: "false" });
  await expect(task).toContainText(/Failed.*Exit code1/);
  await expect(outputOf(page)).toContainText("simulated");

  await page.getByRole("link", { name: "Tasks" }).click();
  await act(page, "Run a task", { Command: "sleep\n600" });
  await expect(task).toContainText("Running");
  await act(page, "Cancel the task");
  await expect(outcomes(page)).toContainText("to be stopped");
  await expect(task).toContainText("Cancelled");

  await admin.updateAppService({ path: inDev("chores"), body: { spec: { preDeploy: { command: ["false"] } } } });
  await page.getByRole("link", { name: "Overview" }).click();
  await expect(page.getByRole("region", { name: "Rollout" })).toContainText("PRE_DEPLOY_FAILED");
  await page.getByRole("link", { name: "See its output" }).click();
  await expect(task).toContainText(/Failed.*Migration/);
});
