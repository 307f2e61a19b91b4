import type { AppService, JobStatus } from "@berth/client";
import { Address, Fact, labelTags, Tags } from "../../ui/facts";
import { Notice } from "../../ui/notice";
import { Time } from "../../ui/time";
import { causesOf, count } from "../../words";
import { Canary } from "./canary";
import { RecentHistory } from "./history";
import { Rollout } from "./rollout";
import type { TabProps } from "./tab";

export function Overview({ app, environment }: TabProps) {
  const { addresses, jobs, readyGeneration, imageDigest } = app.status ?? {};
  return (
    <div class="columns">
      <div class="stack">
        {app.status?.state === "UNKNOWN" && (
          <Notice tone="warn" icon="server" title={`The cluster ${environment.cluster} is disconnected`}>
            <p>
              The app's pods are probably running as before, but Berth cannot see them. Changes are stored, and roll out
              when the cluster is back.
            </p>
          </Notice>
        )}
        <Origin app={app} />
        <Rollout app={app} />
        <Canary app={app} environment={environment} />
        <RecentHistory app={app} />
      </div>
      <section class="card" aria-label="Details">
        <dl class="facts">
          <Fact name="Addresses">
            {addresses?.map((address) => (
              <Address address={address} />
            ))}
          </Fact>
          <Fact name="Scale">{scaleOf(app)}</Fact>
          <Fact name="Digest">{imageDigest && <p class="mono">{imageDigest}</p>}</Fact>
          <Fact name="Last ready">
            {readyGeneration ? (
              <a href={`/${app.name ?? ""}/revisions/${readyGeneration}`}>Revision {readyGeneration}</a>
            ) : (
              "Never"
            )}
          </Fact>
          <Fact name="Jobs">
            {jobs?.map((job) => (
              <Job job={job} />
            ))}
          </Fact>
          <Fact name="Labels">{app.labels && <Tags tags={labelTags(app.labels)} />}</Fact>
          <Fact name="Annotations">
            {app.annotations &&
              Object.entries(app.annotations).map(([key, value]) => (
                <p class="annotation">
                  <code class="muted">{key}</code>
                  {value}
                </p>
              ))}
          </Fact>
          <Fact name="Created">
            <Time at={app.createTime} exact />
          </Fact>
        </dl>
      </section>
    </div>
  );
}

/** Says where the present rollout came from, if it was not an ordinary change. */
function Origin({ app: { name = "", rollback, promotion } }: { app: AppService }) {
  if (promotion) {
    return (
      <Notice tone="quiet" icon="up" title="This image was promoted">
        <p>
          It came from revision {promotion.sourceRevision} of{" "}
          <a href={`/${promotion.source ?? ""}`}>{promotion.source}</a>.
        </p>
      </Notice>
    );
  }
  if (!rollback) return null;
  const { revision = 0, undoneGeneration = 0, automatic, problems = [] } = rollback;
  const causes = causesOf(problems);
  return (
    <Notice tone="quiet" icon="back" title={`Rolled back to revision ${revision}${automatic ? " automatically" : ""}`}>
      <p>
        This undid <a href={`/${name}/revisions/${undoneGeneration}`}>revision {undoneGeneration}</a>
        {causes && `, which had failed: ${causes}`}.
      </p>
    </Notice>
  );
}

function scaleOf({ spec: { autoscaling, replicas }, status }: AppService): string | undefined {
  if (autoscaling) return `Autoscaled, up to ${count(autoscaling.maxReplicas, "pod")}`;
  const pods = replicas ?? status?.replicas?.desired;
  return pods === undefined ? undefined : count(pods, "pod");
}

function Job({ job: { name, running, lastResult, lastFinishTime, message } }: { job: JobStatus }) {
  return (
    <p>
      <strong>{name}</strong> {lastResult ? lastResult.toLowerCase() : "has not finished a run"}{" "}
      <Time at={lastFinishTime} />
      {running && ", and is running"}
      {message && <span class="muted">: {message}</span>}
    </p>
  );
}
