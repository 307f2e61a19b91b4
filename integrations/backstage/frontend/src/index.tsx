import type { Entity } from "@backstage/catalog-model";
import { createFrontendPlugin, type FrontendPlugin } from "@backstage/frontend-plugin-api";
import { useEntity } from "@backstage/plugin-catalog-react";
import { EntityCardBlueprint } from "@backstage/plugin-catalog-react/alpha";
import type { ReactElement } from "react";
import { appAnnotation } from "../../card";
import { BerthCard } from "./card";

/** Reports whether an entity names an app on Berth. */
export function isBerthAvailable(entity: Entity): boolean {
  return Boolean(entity.metadata.annotations?.[appAnnotation]);
}

/** The card, for an app that lays out its entity pages by hand. */
export function EntityBerthCard(): ReactElement {
  const { kind, metadata } = useEntity().entity;
  const path = [kind, metadata.namespace ?? "default", metadata.name].map(encodeURIComponent).join("/");
  // The key keeps one entity's apps from showing on the next one's page.
  return <BerthCard key={path} entityPath={path} />;
}

const plugin: FrontendPlugin = createFrontendPlugin({
  pluginId: "berth",
  extensions: [
    EntityCardBlueprint.make({
      name: "apps",
      params: { filter: isBerthAvailable, loader: () => Promise.resolve(<EntityBerthCard />) },
    }),
  ],
});
export default plugin;
