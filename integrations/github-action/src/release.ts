import * as core from "@actions/core";
import {
  type AppService,
  type Berth,
  BerthError,
  type Change,
  type Problem,
  type Release,
  type ReleaseWritable,
} from "@berth/client";
import { nextTimeout, type Patience, shortName } from "../../common/rollout";
import type { Inputs } from "./inputs";
import { showReviews } from "./plan";
import { showProblems } from "./problems";
import { releaseOf } from "./file";
import type { Result } from "./result";
import { addressesOf, element, link, table } from "./summary";
import { say } from "./text";

export async function release(berth: Berth, inputs: Inputs): Promise<Result> {
  return ship(berth, await releaseOf(inputs), inputs.patience);
}

/** Makes a release. A step that waits succeeds only once the release has, so that later steps can rely on it. */
export async function ship(berth: Berth, body: ReleaseWritable, patience?: Patience): Promise<Result> {
  const made = await berth.createRelease({ body });
  const id = made.name?.replace("releases/", "") ?? "";
  // Set at once, so that a later step can cancel the release even if this one is cut short.
  core.setOutput("release", id);
  say(`Made the release ${id}. ${made.consoleUrl ?? ""}`);

  const ended = patience ? await followRelease(berth, made, patience) : made;
  const { state = "ROLLING_OUT", summary = "", consoleUrl, changes, endTime } = ended;
  const apps = await appsOf(berth, ended);
  const problems = await Promise.all(changes.map((change) => problemsOf(berth, change)));
  const failure = endTime
    ? `The release ${id} ended as ${state}. ${summary}`
    : `The release ${id} did not end in time, and goes on. ${summary}`;
  return {
    outcome: state,
    title: `Release ${id}: ${state}`,
    sections: [
      element("p", summary, " ", link(consoleUrl ?? "")),
      ...showReviews(ended.reviews),
      table(
        ["App", "Image", "State", "Addresses"],
        changes.map((change) => [
          shortName(change.app),
          change.targetImage ?? "",
          [change.state, change.summary].filter(Boolean).join(": "),
          addressesOf(apps.find(({ name }) => name === change.app)),
        ]),
      ),
      ...changes.flatMap(({ app }, index) => showProblems(app, problems[index])),
    ],
    apps,
    failure: patience && state !== "SUCCEEDED" ? failure : undefined,
  };
}

async function followRelease(berth: Berth, release: Release, { deadline, say }: Patience): Promise<Release> {
  for (let said = ""; ;) {
    const line = [release.state, release.summary].filter(Boolean).join(": ");
    if (line !== said) say((said = line));
    if (release.endTime || Date.now() >= deadline) return release;
    const query = { knownEtag: release.etag, timeout: nextTimeout(deadline) };
    release = await berth.waitRelease({ path: { name: release.name }, query });
  }
}

/** Returns the apps that a release has made ready. */
async function appsOf(berth: Berth, { changes }: Release): Promise<AppService[]> {
  const apps: AppService[] = [];
  for (const { app: name } of changes.filter(({ state }) => state === "READY")) {
    try {
      apps.push(await berth.getAppService({ path: { name } }));
    } catch (error) {
      // The release may be what deleted it.
      if (!(error instanceof BerthError && error.reason === "NOT_FOUND")) throw error;
    }
  }
  return apps;
}

/** Prefers the problems of a change's failed revision, which alone keeps a crash's last lines. */
async function problemsOf(berth: Berth, { app, generation, problems = [] }: Change): Promise<Problem[]> {
  if (problems.length === 0 || !generation) return problems;
  // The revision is gone if the rollback has deleted a new app. The release's own account is then all there is.
  const path = { name: `${app}/revisions/${generation}` };
  const revision = await berth.getRevision({ path }).catch(() => undefined);
  return revision?.problems?.some(({ logTail }) => logTail) ? revision.problems : problems;
}
