import {
  type BackendFeature,
  coreServices,
  createBackendFeatureLoader,
  createBackendModule,
  createBackendPlugin,
} from "@backstage/backend-plugin-api";
import { catalogServiceRef } from "@backstage/plugin-catalog-node";
import { scaffolderActionsExtensionPoint } from "@backstage/plugin-scaffolder-node";
import { createApp, createPreview, deployApp } from "./actions";
import { connect } from "./connection";
import { createRouter } from "./router";

/** Answers the card's requests, so that the browser needs no Berth token. */
export const berthPlugin: BackendFeature = createBackendPlugin({
  pluginId: "berth",
  register(env) {
    const { rootConfig: config, httpRouter, httpAuth } = coreServices;
    env.registerInit({
      deps: { config, httpRouter, httpAuth, catalog: catalogServiceRef },
      init({ config, httpRouter, httpAuth, catalog }) {
        // Someone is looking at the card, and it asks again by itself, so a failure is shown soon.
        httpRouter.use(createRouter(connect(config, { retryFor: 2000, answerWithin: 10_000 }), httpAuth, catalog));
        return Promise.resolve();
      },
    });
  },
});

/** Adds the `berth:` actions to the scaffolder. */
export const scaffolderModuleBerth: BackendFeature = createBackendModule({
  pluginId: "scaffolder",
  moduleId: "berth",
  register(env) {
    env.registerInit({
      deps: { config: coreServices.rootConfig, scaffolder: scaffolderActionsExtensionPoint },
      init({ config, scaffolder }) {
        const berth = connect(config);
        scaffolder.addActions(createApp(berth), deployApp(berth), createPreview(berth));
        return Promise.resolve();
      },
    });
  },
});

const both: BackendFeature = createBackendFeatureLoader({ loader: () => [berthPlugin, scaffolderModuleBerth] });
export default both;
