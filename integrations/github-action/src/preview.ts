import type { Berth } from "@berth/client";
import { secondsOf } from "../../common/duration";
import { appsOfPreview } from "../../common/rollout";
import { imagesOf, type Inputs, need, runMessage } from "./inputs";
import type { Result } from "./result";
import { rollOut } from "./rollouts";
import { element } from "./summary";

/** Opens a preview, or updates it and extends its life. */
export async function preview(berth: Berth, inputs: Inputs): Promise<Result> {
  need(inputs, "environment", "preview");
  const fork = await berth.forkEnvironment({
    path: { environment: inputs.environment },
    body: {
      environmentId: inputs.preview,
      images: Object.fromEntries(imagesOf(inputs)),
      ttl: inputs.ttl ? `${secondsOf("ttl", inputs.ttl)}s` : undefined,
      message: inputs.message || runMessage(),
    },
  });
  const apps = await appsOfPreview(berth, fork);
  const result = await rollOut(berth, `The preview ${inputs.preview}`, apps, inputs.patience);
  return { ...result, sections: [element("p", `It lasts until ${fork.expireTime ?? ""}.`), ...result.sections] };
}

/** Deletes a preview. One that has expired, or was never opened, is no error. */
export async function closePreview(berth: Berth, inputs: Inputs): Promise<Result> {
  need(inputs, "environment", "preview");
  const { environment, preview: id } = inputs;
  // A list leaves out what the caller may not see. Without this, a job with no role would seem to have succeeded.
  const source = await berth.getEnvironment({ path: { environmentId: environment } });
  // A Get could not tell a preview that is gone from one that is forbidden.
  const { environments = [] } = await berth.listEnvironments({ query: { filter: `id = ${JSON.stringify(id)}` } });
  const found = environments.find(({ name }) => name === `environments/${id}`);
  if (!found) return { outcome: "CLOSED", title: `There is no preview ${id} to close`, sections: [] };
  if (`environments/${found.preview?.source ?? ""}` !== source.name) {
    throw new Error(`${id} is not a preview of ${environment}, so it was left alone`);
  }
  await berth.deleteEnvironment({ path: { name: found.name }, query: { allowMissing: true } });
  return { outcome: "CLOSED", title: `The preview ${id} is closed`, sections: [] };
}
