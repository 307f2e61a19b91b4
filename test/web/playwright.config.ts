import { execSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

/** It bounds every wait, and is only reached by a test that is failing. */
const patience = 90_000;

export default defineConfig({
  outputDir: "../../.cache/test-web",
  reporter: "list",
  forbidOnly: true,
  workers: 1,
  timeout: 3 * patience,
  expect: { timeout: patience },
  use: {
    actionTimeout: patience,
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim(),
      args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
    },
  },
});
