import { pathOf } from "../names";

/** Links to an app by its resource name. */
export function AppLink({ name = "", tab }: { name: string | undefined; tab?: string }) {
  const { environment, appServiceId } = pathOf({ name });
  return (
    <a href={`/${name}${tab ? `/${tab}` : ""}`}>
      {environment} / {appServiceId}
    </a>
  );
}
