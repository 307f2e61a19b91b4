import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { Relay } from "./relay";
import { openURL } from "./stack";

export const test = base.extend<{ relay: Relay }>({
  baseURL: openURL,

  // Any test fails on a script's error, or on a violation of the content security policy.
  async context({ context }, use) {
    const faults: string[] = [];
    context.on("weberror", (error) => faults.push(error.error().message));
    context.on("console", (message) => {
      if (message.text().startsWith("violation:")) faults.push(message.text());
    });
    await context.addInitScript(() => {
      addEventListener("securitypolicyviolation", (event) =>
        console.error("violation:", event.violatedDirective, event.blockedURI),
      );
    });
    await use(context);
    expect(faults).toEqual([]);
  },

  async relay({ baseURL }, use) {
    const relay = await Relay.start(baseURL ?? openURL);
    await use(relay);
    relay.close();
  },
});

export const stateOf = (page: Page) => page.getByRole("status", { name: "State" });

/** Opens an action's dialog, fills it in and submits it. */
export async function act(page: Page, button: string, fields: Record<string, string> = {}) {
  await page.getByRole("button", { name: button, exact: true }).click();
  const dialog = page.getByRole("dialog");
  for (const [label, value] of Object.entries(fields)) await dialog.getByLabel(label, { exact: true }).fill(value);
  await submit(page);
  return dialog;
}

export const submit = (page: Page) => page.getByRole("dialog").getByRole("button").last().click();

export const outcomes = (page: Page) => page.getByRole("log", { name: "Outcomes" });

export const rowOf = (page: Page, text: string) => page.getByRole("row").filter({ hasText: text });

/** Opens a page in the name of a token. */
export async function openAs(page: Page, address: string, token: string) {
  await page.goto(address);
  await signIn(page, token);
}

export async function signIn(page: Page, token: string) {
  await page.getByLabel("Token", { exact: true }).fill(token);
  await page.keyboard.press("Enter");
}

/** Runs axe on a page once it has loaded, and checks that it fits the screen. */
export async function checkAccessibility(page: Page, what: string) {
  await expect(page.getByRole("heading", { level: 1, includeHidden: true })).toBeAttached();
  await expect(page.locator(".loading, .editor:empty")).toHaveCount(0);
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`));
  expect.soft(found, what).toEqual([]);
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  expect.soft(overflow, `${what} is wider than the screen`).toBeLessThanOrEqual(0);
}
