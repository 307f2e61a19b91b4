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
  for (const [label, value] of Object.entries(fields)) await dialog.getByLabel(label).fill(value);
  await dialog.getByRole("button").last().click();
  return dialog;
}

export async function signIn(page: Page, token: string) {
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
}
