import type { Berth } from "@berth/client";
import { followAll, type Patience, shortName, whyNotReady, type Written } from "../../common/rollout";
import { showProblems } from "./problems";
import type { Result } from "./result";
import { addressesOf, table } from "./summary";

/** Waits for apps that have been written, unless the step should not wait, and tells how they fared. */
export async function rollOut(berth: Berth, subject: string, apps: Written[], patience?: Patience): Promise<Result> {
  if (!patience) return { outcome: "STORED", title: `${subject} is stored`, sections: [] };
  const rollouts = await followAll(berth, apps, patience);
  const unready = rollouts.filter(({ outcome }) => outcome !== "READY");
  const worst = unready.find(({ outcome }) => outcome === "FAILED") ?? unready[0];
  return {
    outcome: worst?.outcome ?? "READY",
    title: `${subject} is ${worst ? "not ready" : "ready"}`,
    sections: [
      table(
        ["App", "Outcome", "Addresses"],
        rollouts.map(({ name, outcome, app }) => [shortName(name), outcome, addressesOf(app)]),
      ),
      ...rollouts.flatMap(({ name, problems }) => showProblems(name, problems)),
    ],
    apps: rollouts.flatMap(({ app }) => app ?? []),
    failure: unready.map(whyNotReady).join(" "),
  };
}
