import type { AppService, Revision } from "@berth/client";
import { useState } from "preact/hooks";
import { stringify } from "yaml";
import { RollbackDialog } from "../../actions/rollback";
import { pathOf } from "../../names";
import { collect, useLoad } from "../../state/load";
import { navigate, query, withQuery } from "../../state/router";
import { berth } from "../../state/session";
import { Badge } from "../../ui/badge";
import { Diff } from "../../ui/diff";
import { Icon } from "../../ui/icon";
import { Await, Empty } from "../../ui/notice";
import { Problems } from "../../ui/problems";
import { Time } from "../../ui/time";
import { RedactedNotice, toYAML } from "../../ui/yaml";
import { duration } from "../../words";

interface Props {
  app: AppService;
  chosen: number;
  writable: boolean;
}

export function Revisions({ app, chosen, writable }: Props) {
  const revisions = useLoad(
    (signal) =>
      collect(Infinity, async (query) => {
        const page = await berth.listRevisions({ path: pathOf(app), query, signal });
        return [page.revisions, page.nextPageToken];
      }),
    [app.generation, app.status?.state],
  );
  // Here, and not in the details, which change when someone else writes.
  const [restoring, setRestoring] = useState<number>();
  return (
    <Await loaded={revisions} what="the revisions">
      {(all) => {
        const revision = all.find(({ revision }) => revision === chosen);
        const restore = writable && chosen !== app.generation ? () => setRestoring(chosen) : undefined;
        return (
          <div class="columns master">
            <nav class="card flush revisions" aria-label="Revisions">
              {all.map((each) => (
                <Entry key={each.revision} revision={each} current={each === revision} />
              ))}
            </nav>
            {revision ? (
              <Details revision={revision} all={all} restore={restore} />
            ) : (
              <section class="card">
                <Empty icon="clock" title="No such revision is kept" />
              </section>
            )}
            {restoring && <RollbackDialog app={app} revision={restoring} onClose={() => setRestoring(undefined)} />}
          </div>
        );
      }}
    </Await>
  );
}

function Entry({ revision, current }: { revision: Revision; current: boolean }) {
  return (
    <a href={`/${revision.name ?? ""}`} aria-current={current}>
      <span class="row">
        <strong class="grow">Revision {revision.revision}</strong>
        {revision.outcome && <Badge state={revision.outcome} />}
      </span>
      <span class="clip mono muted">{revision.spec?.image}</span>
      <span class="clip fine">
        <Time at={revision.createTime} /> by {revision.author}
      </span>
    </a>
  );
}

/** Writes what a rollback to a revision would restore. */
function contentOf(revision: Partial<Revision>): string {
  const { annotations } = revision;
  return toYAML(revision) + (annotations ? stringify({ annotations }, { compat: "yaml-1.1", lineWidth: 0 }) : "");
}

function Details({ revision, all, restore }: { revision: Revision; all: Revision[]; restore?: () => void }) {
  const { author, createTime, endTime, message, outcome, problems, rollback, promotion } = revision;
  const others = all.filter((other) => other !== revision);
  const base = others.find((other) => String(other.revision) === query("against")) ?? all[all.indexOf(revision) + 1];
  return (
    <div class="stack">
      <section class="card stack" aria-label="Revision">
        <header class="row">
          <div class="grow">
            <h2>Revision {revision.revision}</h2>
            <p class="muted">
              Made by {author} on <Time at={createTime} exact />
              {rollback && `, going back to revision ${rollback.revision ?? 0}`}
              {promotion && `, with the image of ${promotion.source ?? ""}`}.
              {createTime &&
                endTime &&
                ` It ${outcome === "READY" ? "was ready" : "failed"} after ${duration(createTime, endTime)}.`}
            </p>
          </div>
          {restore && (
            <button onClick={restore}>
              <Icon name="back" /> Roll back to this
            </button>
          )}
        </header>
        {revision.imageDigest && <p class="mono muted">{revision.imageDigest}</p>}
        {message && <blockquote>{message}</blockquote>}
        <Problems problems={problems} tone="bad" />
      </section>
      {revision.redacted && <RedactedNotice />}
      <section class="card flush">
        <header class="toolbar">
          <h2 class="grow">Changes</h2>
          {others.length > 0 && (
            <label class="row muted">
              Compared with
              <select
                value={base?.revision ?? ""}
                onChange={({ currentTarget }) =>
                  navigate(withQuery({ against: currentTarget.value }), { replace: true })
                }
              >
                {others.map((other) => (
                  <option value={other.revision}>Revision {other.revision}</option>
                ))}
                {revision === all.at(-1) && <option value="">Nothing</option>}
              </select>
            </label>
          )}
        </header>
        <Diff before={contentOf(base ?? {})} after={contentOf(revision)} />
      </section>
    </div>
  );
}
