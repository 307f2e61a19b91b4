/** What names an app in a call. */
export interface AppPath {
  environment: string;
  appServiceId: string;
}

/** Returns the path of an app, or of the app that a revision or a task belongs to. */
export function pathOf({ name = "" }: { name?: string }): AppPath {
  const [, environment = "", , appServiceId = ""] = name.split("/");
  return { environment, appServiceId };
}

export const nameOf = (path: AppPath) => `environments/${path.environment}/appServices/${path.appServiceId}`;

/** Returns the id at the end of a resource name. */
export const idOf = (name = "") => name.slice(name.lastIndexOf("/") + 1);

/** Returns the address of a resource's page. */
export const pageOf = ({ name = "" }: { name?: string }) => `/${name}`;
