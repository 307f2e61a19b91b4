import type { AppService, JobStatus } from "@berth/client";
import type { ComponentChildren } from "preact";
import { Notice } from "../../ui/notice";
import { Time } from "../../ui/time";
import { count, sentenceCase } from "../../words";
import { RecentHistory } from "./history";
import { Rollout } from "./rollout";

export function Overview({ app }: { app: AppService }) {
  const { addresses, jobs, readyGeneration, imageDigest } = app.status ?? {};
  return (
    <div class="columns">
      <div class="stack">
        <Origin app={app} />
        <Rollout app={app} />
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
          <Fact name="Labels">
            {app.labels && (
              <span class="tags">
                {Object.entries(app.labels).map(([key, value]) => (
                  <code>{`${key}=${value}`}</code>
                ))}
              </span>
            )}
          </Fact>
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
  const causes = problems.map(({ reason = "" }) => sentenceCase(reason).toLowerCase()).join(", ");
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

function Fact({ name, children }: { name: string; children: ComponentChildren }) {
  if (!children) return null;
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

function Address({ address }: { address: string }) {
  return (
    <p class="mono">
      {/^https?:\/\//.test(address) ? (
        <a href={address} target="_blank" rel="noreferrer">
          {address}
        </a>
      ) : (
        address
      )}
    </p>
  );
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
