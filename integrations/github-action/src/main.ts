import * as core from "@actions/core";
import { isURL, shortName } from "../../common/rollout";
import { connect } from "./connect";
import { deploy } from "./deploy";
import { readInputs } from "./inputs";
import { plan } from "./plan";
import { closePreview, preview } from "./preview";
import { release } from "./release";
import type { Result } from "./result";
import { explain, say } from "./text";
import { pre, writeSummary } from "./summary";

const commands = { deploy, plan, release, preview, "close-preview": closePreview };

async function run(): Promise<Result> {
  try {
    const inputs = readInputs();
    return await commands[inputs.command](connect(inputs), inputs);
  } catch (error) {
    const failure = explain(error);
    return { outcome: "ERROR", title: "The step could not finish", sections: [pre(failure)], failure };
  }
}

async function report(result: Result) {
  const addresses = (result.apps ?? []).map(
    ({ name = "", status }) => [shortName(name), status?.addresses ?? []] as const,
  );
  core.setOutput("outcome", result.outcome);
  core.setOutput("addresses", Object.fromEntries(addresses));
  core.setOutput("url", addresses.flatMap(([, all]) => all).find(isURL) ?? "");
  if (result.failure) core.setFailed(result.failure);
  else say(result.title);
  await writeSummary(result.title, result.sections);
}

run()
  .then(report)
  .catch((error: unknown) => core.setFailed(explain(error)));
