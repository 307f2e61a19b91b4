import { spawnSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

/** It bounds every wait, and is only reached by a test that is failing. */
const patience = Number(process.env.PATIENCE ?? 90_000);

const find = (program: string) => spawnSync("sh", ["-c", `command -v ${program}`], { encoding: "utf8" }).stdout.trim();

const chromium = {
  executablePath: process.env.CHROMIUM ?? find("chromium"),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
};

/** A stock Firefox, which Playwright drives over WebDriver BiDi. It runs only the main paths. */
const firefox = {
  grep: /@main/,
  use: {
    browserName: "firefox" as const,
    channel: "moz-firefox",
    launchOptions: { executablePath: process.env.FIREFOX },
  },
};

export default defineConfig({
  outputDir: "../../.cache/test-web",
  reporter: "list",
  forbidOnly: true,
  workers: 1,
  timeout: 3 * patience,
  expect: { timeout: patience },
  use: { actionTimeout: patience, screenshot: "only-on-failure" },
  projects: [process.env.FIREFOX ? firefox : { use: { launchOptions: chromium } }],
});
