import type { RootConfigService } from "@backstage/backend-plugin-api";
import { type AppService, Berth, type Config, type Problem } from "@berth/client";
import type { ShownProblem } from "../../card";

export interface Connection {
  /** Reads whatever Backstage's users are shown, so that Berth decides what is hidden from them. */
  viewer: Berth;
  deployer: Berth;
  /** Returns the address of a resource's page in the console. */
  pageOf: (name: string) => string;
}

export function connect(config: RootConfigService, options: Omit<Config, "url"> = {}): Connection {
  const url = config.getString("berth.url").replace(/\/+$/, "");
  const consoleUrl = config.getOptionalString("berth.consoleUrl")?.replace(/\/+$/, "") ?? url;
  // Each token is read for each call, so that one which is rotated in the configuration needs no restart.
  const client = (key: string) => new Berth({ ...options, url, token: () => config.getOptionalString(key) });
  return {
    viewer: client("berth.viewerToken"),
    deployer: client("berth.deployerToken"),
    pageOf: (name) => `${consoleUrl}/${name}`,
  };
}

/**
 * Returns what any user of Backstage may know of a problem. A message can quote a variable's
 * value, so it is left out unless Berth has redacted the app, as it does for a true viewer.
 */
export function shown({ reason = "", message, hint }: Problem, app: AppService | undefined): ShownProblem {
  return { reason, hint, message: app?.redacted ? message : undefined };
}
