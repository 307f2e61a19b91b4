import { createTemplateAction } from "@backstage/plugin-scaffolder-node";
import type { AppServiceSpec } from "@berth/client";
import type { z as zod } from "zod/v3";
import { secondsOf } from "../../../common/duration";
import { appsOfPreview, isURL, type Rollout, written } from "../../../common/rollout";
import type { Connection } from "./connection";
import { writeOnce } from "./step";

type Zod = typeof zod;

const waiting = {
  wait: (z: Zod) => z.boolean().optional().describe("Whether to wait for the rollout; true by default"),
  timeout: (z: Zod) => z.string().optional().describe("How long to wait, such as 90s; 10m by default"),
};

const oneApp = {
  environment: (z: Zod) => z.string().describe("The environment's id"),
  app: (z: Zod) => z.string().describe("The app's id"),
};

const output = {
  name: (z: Zod) => z.string().describe("The resource name of the app or the preview"),
  consoleUrl: (z: Zod) => z.string().describe("Its page in Berth's console"),
  addresses: (z: Zod) => z.array(z.string()).describe("Where the apps answer"),
  url: (z: Zod) => z.string().optional().describe("The first address that a browser can open"),
};

interface Outputs {
  output(name: keyof typeof output, value: string | string[]): void;
}

function report(berth: Connection, context: Outputs, name: string, rollouts: Rollout[]) {
  const addresses = rollouts.flatMap(({ app }) => app?.status?.addresses ?? []);
  const url = addresses.find(isURL);
  context.output("name", name);
  context.output("consoleUrl", berth.pageOf(name));
  context.output("addresses", addresses);
  if (url) context.output("url", url);
}

export const createApp = (berth: Connection) =>
  createTemplateAction({
    id: "berth:app:create",
    description: "Creates an app on Berth, and waits until it is ready. It fails if the app exists.",
    supportsDryRun: true,
    schema: {
      input: {
        ...oneApp,
        // Berth checks the spec, so a field that it gains needs no change here.
        spec: (z) => z.record(z.any()).describe("The app's spec, as Berth's API takes it"),
        labels: (z) => z.record(z.string()).optional().describe("The app's labels"),
        annotations: (z) => z.record(z.string()).optional().describe("The app's annotations"),
        ...waiting,
      },
      output,
    },
    async handler(context) {
      const { environment, app, spec, labels, annotations } = context.input;
      const name = `environments/${environment}/appServices/${app}`;
      const rollouts = await writeOnce(berth, context, name, async (options) => [
        written(
          await berth.deployer.createAppService({
            path: { environment },
            query: { ...options, appServiceId: app },
            body: { spec: spec as AppServiceSpec, labels, annotations },
            signal: context.signal,
          }),
        ),
      ]);
      report(berth, context, name, rollouts);
    },
  });

export const deployApp = (berth: Connection) =>
  createTemplateAction({
    id: "berth:app:deploy",
    description: "Gives an app on Berth another image, and waits until it is ready.",
    supportsDryRun: true,
    schema: { input: { ...oneApp, image: (z) => z.string().describe("The image to run"), ...waiting }, output },
    async handler(context) {
      const { environment, app, image } = context.input;
      const name = `environments/${environment}/appServices/${app}`;
      const rollouts = await writeOnce(berth, context, name, async (query) => {
        const body = { spec: { image } };
        return [
          written(await berth.deployer.updateAppService({ path: { name }, query, body, signal: context.signal })),
        ];
      });
      report(berth, context, name, rollouts);
    },
  });

export const createPreview = (berth: Connection) =>
  createTemplateAction({
    id: "berth:preview:create",
    description: "Copies an environment's apps into a preview, or updates the preview, and waits until they are ready.",
    supportsDryRun: true,
    schema: {
      input: {
        environment: (z) => z.string().describe("The id of the environment to copy"),
        preview: (z) => z.string().describe("The preview's id"),
        images: (z) => z.record(z.string()).optional().describe("Images to run instead, by the app's id"),
        patches: (z) => z.record(z.record(z.any())).optional().describe("Merge patches, by the app's id"),
        ttl: (z) => z.string().optional().describe("How long the preview lasts, such as 12h or 3d"),
        ...waiting,
      },
      output,
    },
    async handler(context) {
      const { environment, preview, images, patches, ttl } = context.input;
      const name = `environments/${preview}`;
      const rollouts = await writeOnce(berth, context, name, async (options) => {
        const fork = await berth.deployer.forkEnvironment({
          path: { environment },
          body: { ...options, environmentId: preview, images, patches, ttl: ttl && `${secondsOf("ttl", ttl)}s` },
          signal: context.signal,
        });
        return options.validateOnly ? [] : appsOfPreview(berth.deployer, fork);
      });
      report(berth, context, name, rollouts);
    },
  });
