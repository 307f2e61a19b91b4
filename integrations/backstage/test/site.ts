import { readFileSync } from "node:fs";
import { Berth, type Grant } from "@berth/client";
import { fn } from "jest-mock";
import { parse } from "yaml";

// Backstage's test utilities make their mocks with Jest's global.
Object.assign(globalThis, { jest: { fn } });

export function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; run these tests with make test-backstage`);
  return value;
}

export const admin = new Berth({ url: setting("BERTH_URL"), token: setting("ADMIN_TOKEN") });

/** Reads the file of the manual whose first line names it, with these variables filled in. */
export function fromManual(name: string, variables: Record<string, string> = {}): unknown {
  const block = readFileSync("../../docs/backstage.md", "utf8").split(`\n# ${name}\n`)[1]?.split("```")[0];
  if (!block) throw new Error(`the manual has no ${name}`);
  return parse(block.replace(/\$\{(\w+)\}/g, (_, variable: string) => variables[variable] ?? ""));
}

export async function issueToken(grant: Grant): Promise<string> {
  return (await admin.createToken({ body: { displayName: "backstage", grants: [grant] } })).secret ?? "";
}

/** Returns the manual's configuration, with the tokens that the manual issues. */
export async function appConfig() {
  return fromManual("app-config.yaml", {
    BERTH_URL: setting("BERTH_URL"),
    BERTH_VIEWER_TOKEN: await issueToken({ role: "viewer", environment: "-" }),
    BERTH_DEPLOYER_TOKEN: await issueToken({ role: "deployer", environment: "staging" }),
  }) as { berth: Record<"url" | "viewerToken" | "deployerToken", string> };
}

/** Settings that spare a test's app the usual soak and drain. */
export const quick = { minReadySeconds: 0, drainSeconds: 0 };
