import type { AppService, Berth, Environment, Problem, WaitAppServiceResponse } from "@berth/client";

/** One generation of one app. A wait for it cannot end on someone else's write. */
export type Written = Record<"name" | "uid", string> & Record<"generation", number>;

/** How the rollout of one app went. */
export interface Rollout {
  name: string;
  outcome: NonNullable<WaitAppServiceResponse["outcome"]>;
  problems: Problem[];
  app: AppService | undefined;
}

export interface Patience {
  /** When to stop waiting, in milliseconds since 1970. */
  deadline: number;
  /** Is given a line each time that there is news. */
  say: (line: string) => void;
  signal?: AbortSignal;
}

/** A long wait is made of short ones. Each reports progress and asks for a token, which may have expired meanwhile. */
const longestWait = 10_000;

export const written = ({ name = "", uid = "", generation = 0 }: AppService): Written => ({ name, uid, generation });

/** Returns the `timeout` for the next of those waits. */
export const nextTimeout = (deadline: number) =>
  `${(Math.max(0, Math.min(deadline - Date.now(), longestWait)) / 1000).toFixed(3)}s`;

/** Waits until a rollout has an outcome, which is `TIMEOUT` if the deadline comes first. */
export async function follow(berth: Berth, { name, uid, generation }: Written, patience: Patience): Promise<Rollout> {
  const { deadline, say, signal } = patience;
  for (let said = ""; ;) {
    const query = { uid, generation, timeout: nextTimeout(deadline) };
    const answer = await berth.waitAppService({ path: { name }, query, signal });
    const { outcome = "TIMEOUT", appService: app } = answer;
    if (outcome !== "TIMEOUT" || Date.now() >= deadline) {
      say(`${shortName(name)}: ${outcome}`);
      // After any other outcome, the app's problems are those of a later write.
      const own = outcome === "TIMEOUT" || outcome === "READY" ? app?.status?.problems : undefined;
      return { name, outcome, app, problems: answer.problems ?? own ?? [] };
    }
    const line = `${shortName(name)}: ${progress(app)}`;
    if (line !== said) say((said = line));
  }
}

/** Returns what a fork wrote. */
export async function appsOfPreview(berth: Berth, { name, preview }: Environment): Promise<Written[]> {
  const apps: Written[] = [];
  for (const appServiceId of preview?.apps ?? []) {
    apps.push(written(await berth.getAppService({ path: { environment: name ?? "", appServiceId } })));
  }
  return apps;
}

/** Follows several rollouts. The cluster runs them side by side, so taking them in turn loses no time. */
export async function followAll(berth: Berth, apps: Written[], patience: Patience): Promise<Rollout[]> {
  const rollouts: Rollout[] = [];
  for (const app of apps) rollouts.push(await follow(berth, app, patience));
  return rollouts;
}

/** Says in a sentence why a rollout is not ready. */
export function whyNotReady({ name, outcome }: Rollout): string {
  const app = shortName(name);
  const sentences: Partial<Record<Rollout["outcome"], string>> = {
    FAILED: `The rollout of ${app} failed.`,
    TIMEOUT: `${app} was not ready in time. Its rollout goes on.`,
    SUPERSEDED: `A later change to ${app} replaced this one.`,
    PAUSED: `${app} is paused, so the change is stored but does not roll out.`,
    DELETED: `${app} was deleted.`,
  };
  return sentences[outcome] ?? `The rollout of ${app} ended as ${outcome}.`;
}

/** Turns an app's resource name into the form that the CLI prints, such as `prod/web`. */
export const shortName = (name: string) => name.replace(/^environments\/([^/]+)\/appServices\//, "$1/");

/** Tells the address of a route, which a browser can open, from a host and port. */
export const isURL = (address: string) => /^https?:\/\//.test(address);

function progress(app: AppService | undefined): string {
  const { state = "PENDING", replicas, problems = [] } = app?.status ?? {};
  const pods = `${replicas?.updated ?? 0} of ${replicas?.desired ?? 0} pods updated, ${replicas?.ready ?? 0} ready`;
  return [state, pods, ...problems.map(({ reason }) => reason)].join(", ");
}
