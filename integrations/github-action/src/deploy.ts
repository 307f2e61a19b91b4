import { type AppService, type Berth, BerthError } from "@berth/client";
import { shortName, written } from "../../common/rollout";
import { type Inputs, need, runMessage } from "./inputs";
import { ship } from "./release";
import type { Result } from "./result";
import { rollOut } from "./rollouts";

/** Gives an app another image. Where that needs approval, it does so by a release. */
export async function deploy(berth: Berth, inputs: Inputs): Promise<Result> {
  need(inputs, "environment", "app", "image");
  const { environment, app: appServiceId, image, patience } = inputs;
  const message = inputs.message || runMessage();
  let app: AppService;
  try {
    const path = { environment, appServiceId };
    app = await berth.updateAppService({ path, query: { message }, body: { spec: { image } } });
  } catch (error) {
    if (!(error instanceof BerthError && error.reason === "APPROVAL_REQUIRED")) throw error;
    const changes = [{ app: `environments/${environment}/appServices/${appServiceId}`, image }];
    return ship(berth, { message, changes }, patience);
  }
  const target = written(app);
  return rollOut(berth, `${image} in ${shortName(target.name)}`, [target], patience);
}
