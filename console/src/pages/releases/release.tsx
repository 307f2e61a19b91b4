import type { Decision, Release } from "@berth/client";
import { ReleaseDialog } from "../../actions/releases";
import { canApprove, canDeploy } from "../../state/access";
import { findEnvironment } from "../../state/fleet";
import { pace, useLoad } from "../../state/load";
import { berth, caller } from "../../state/session";
import { Badge } from "../../ui/badge";
import { Fact } from "../../ui/facts";
import { Heading } from "../../ui/heading";
import { Await, Notice } from "../../ui/notice";
import { Time } from "../../ui/time";
import { Action } from "../../write/action";
import { Waves } from "./change";
import { environmentsOf } from "./list";

export function ReleasePage({ releaseId }: { releaseId: string }) {
  const loaded = useLoad(
    (signal) => berth.getRelease({ path: { releaseId }, signal }),
    [],
    ({ endTime }) => (endTime ? pace.resting : pace.changing),
  );
  const release = loaded.value;
  return (
    <>
      <Heading
        title={releaseId}
        trail={[["Releases", "/releases"]]}
        detail={release?.message}
        badges={
          <span role="status" aria-label="State">
            {release && <Badge state={release.state} />}
          </span>
        }
      >
        {release && <Actions release={release} />}
      </Heading>
      <Await loaded={loaded} what="the release">
        {(release) => (
          <>
            {release.partial && (
              <Notice tone="quiet" icon="hidden" title="It also changes environments that you may not see" />
            )}
            <Summary release={release} />
            <Waves changes={release.changes} />
          </>
        )}
      </Await>
    </>
  );
}

function Actions({ release }: { release: Release }) {
  const { state, reviews = [], author, partial, changes } = release;
  const me = caller.value.actor;
  const reviewing =
    state === "AWAITING_APPROVAL" && reviews.some(({ environment = "" }) => canApprove(findEnvironment(environment)));
  const approved = reviews.some(({ approvals = [] }) => approvals.some(({ actor }) => actor === me));
  const deploying = !partial && environmentsOf(release).every((id) => canDeploy(findEnvironment(id)));
  const undoable = state !== "ROLLING_BACK" && state !== "ROLLED_BACK" && changes.some(({ generation }) => generation);
  const offers = {
    Reject: reviewing,
    "Cancel the release": deploying && !release.endTime,
    Undo: deploying && undoable,
    Approve: reviewing && author !== me && !approved,
  };
  return (Object.keys(offers) as (keyof typeof offers)[]).map(
    (verb) =>
      offers[verb] && (
        <Action key={verb} primary={verb === "Approve"} dialog={<ReleaseDialog release={release} verb={verb} />}>
          {verb}
        </Action>
      ),
  );
}

function Summary({ release }: { release: Release }) {
  const { summary, author, createTime, deadlineTime, endTime, onFailure, reviews = [], stop } = release;
  return (
    <section class="card stack" aria-label="Summary">
      {summary && <p>{summary}</p>}
      <dl class="facts across">
        <Fact name="Made by">
          {author} <Time at={createTime} exact />
        </Fact>
        <Fact name="On a failure">{onFailure === "STOP" ? "It stops" : "It is undone"}</Fact>
        <Fact name="Gives up">{!endTime && deadlineTime && <Time at={deadlineTime} exact />}</Fact>
        <Fact name="Ended">{endTime && <Time at={endTime} exact />}</Fact>
        {reviews.map(({ environment = "", requiredApprovals, approvals = [] }) => (
          <Fact name={`Approvals for ${environment}`}>
            {approvals.length} of {requiredApprovals}
            {approvals.map(describe)}
          </Fact>
        ))}
        <Fact name="Stopped by">{stop && describe(stop)}</Fact>
      </dl>
    </section>
  );
}

const describe = ({ actor, time, message }: Decision) => (
  <p>
    {actor}, <Time at={time} />
    {message && `: ${message}`}
  </p>
);
