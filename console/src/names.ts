import type { AppService } from "@berth/client";

/** What names an app in a call. */
export interface AppPath {
  environment: string;
  appServiceId: string;
}

export function pathOf(app: AppService): AppPath {
  const [, environment = "", , appServiceId = ""] = (app.name ?? "").split("/");
  return { environment, appServiceId };
}

export const nameOf = (path: AppPath) => `environments/${path.environment}/appServices/${path.appServiceId}`;

/** Returns the id at the end of a resource name. */
export const idOf = (name = "") => name.slice(name.lastIndexOf("/") + 1);
