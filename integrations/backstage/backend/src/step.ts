import { createHash } from "node:crypto";
import type { ActionContext } from "@backstage/plugin-scaffolder-node";
import { secondsOf } from "../../../common/duration";
import { followAll, type Rollout, whyNotReady, type Written } from "../../../common/rollout";
import { type Connection, shown } from "./connection";

type Context = Pick<
  ActionContext<never>,
  "task" | "step" | "user" | "logger" | "signal" | "isDryRun" | "checkpoint"
> & {
  input: { timeout?: string; wait?: boolean };
};

/** What every write of a step carries. */
export interface Write {
  requestId: string;
  message: string;
  validateOnly: boolean;
}

/**
 * Makes a step's write, however often its task is run, and waits for the apps that it wrote.
 * It throws unless all become ready. `target` tells apart the rounds of a step that has `each`.
 */
export async function writeOnce(
  berth: Connection,
  context: Context,
  target: string,
  write: (options: Write) => Promise<Written[]>,
): Promise<Rollout[]> {
  const { task, step, user, input, logger, signal, isDryRun = false } = context;
  const deadline = Date.now() + 1000 * secondsOf("timeout", input.timeout ?? "10m");
  const key = createHash("sha256")
    .update(JSON.stringify([step?.id, target]))
    .digest("hex")
    .slice(0, 16);
  const options = {
    requestId: `backstage-${task.id}-${key}`,
    message: `By ${user?.ref ?? "a service"} in Backstage, task ${task.id}`,
    validateOnly: isDryRun,
  };
  if (isDryRun) {
    await write(options);
    logger.info(`Berth would accept this change to ${target}`);
    return [];
  }

  // The key covers a task that stopped before it could save the checkpoint. The checkpoint
  // covers one that is retried after Berth has forgotten the key.
  const apps = await context.checkpoint({ key: `berth-${key}`, fn: () => write(options) });
  if (input.wait === false) return [];
  const rollouts = await followAll(berth.viewer, apps, { deadline, signal, say: (line) => logger.info(line) });
  const unready = rollouts.filter(({ outcome }) => outcome !== "READY");
  if (unready.length > 0) throw new Error(unready.map((rollout) => explain(berth, rollout)).join("\n"));
  return rollouts;
}

function explain({ pageOf }: Connection, rollout: Rollout): string {
  const problems = rollout.problems.map((problem) => shown(problem, rollout.app));
  return [
    whyNotReady(rollout),
    ...problems.map(({ reason, message, hint }) => [`${reason}:`, message, hint].filter(Boolean).join(" ")),
    `See ${pageOf(rollout.name)}`,
  ].join("\n");
}
