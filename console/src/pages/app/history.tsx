import type { AppService, Event, EventType } from "@berth/client";
import { useState } from "preact/hooks";
import { pathOf } from "../../names";
import { collect, useLoad } from "../../state/load";
import { berth } from "../../state/session";
import type { Look } from "../../ui/badge";
import { Icon } from "../../ui/icon";
import { Await } from "../../ui/notice";
import { Problems } from "../../ui/problems";
import { Time } from "../../ui/time";
import { sentenceCase } from "../../words";

const pageSize = 50;
const recent = 4;

function useEvents(app: AppService, limit: number) {
  return useLoad(
    (signal) =>
      collect(limit, async (query) => {
        const page = await berth.listAppServiceEvents({ path: pathOf(app), query, signal });
        return [page.events, page.nextPageToken];
      }),
    // Whatever makes an event changes one of these.
    [app.etag, app.status?.state, app.status?.repairs?.at(-1)?.id, limit],
  );
}

export function History({ app }: { app: AppService }) {
  const [limit, setLimit] = useState(pageSize);
  return (
    <Await loaded={useEvents(app, limit)} what="the history">
      {(events) => (
        <section class="card stack">
          <Timeline app={app} events={events} detailed />
          {events.length >= limit && <button onClick={() => setLimit(limit + pageSize)}>Show older events</button>}
        </section>
      )}
    </Await>
  );
}

export function RecentHistory({ app }: { app: AppService }) {
  return (
    <section class="card stack">
      <header class="row">
        <h2 class="grow">Latest events</h2>
        <a href={`/${app.name ?? ""}/history`}>See all</a>
      </header>
      <Await loaded={useEvents(app, recent)} what="the history">
        {(events) => <Timeline app={app} events={events} />}
      </Await>
    </section>
  );
}

const looks: Partial<Record<EventType, Look>> = {
  CREATED: ["quiet", "plus"],
  UPDATED: ["quiet", "edit"],
  SCALED: ["quiet", "scale"],
  RESTARTED: ["quiet", "restart"],
  PROMOTED: ["quiet", "up"],
  PAUSED: ["quiet", "pause"],
  RESUMED: ["quiet", "restart"],
  DELETE_REQUESTED: ["quiet", "trash"],
  DELETED: ["quiet", "trash"],
  ROLLED_BACK: ["busy", "back"],
  ROLLOUT_SUCCEEDED: ["good", "check"],
  RECOVERED: ["good", "check"],
  ROLLOUT_FAILED: ["bad", "cross"],
  ROLLBACK_REFUSED: ["bad", "warning"],
  DEGRADED: ["warn", "warning"],
  DRIFT_REPAIRED: ["warn", "restart"],
};

function Timeline({ app, events, detailed = false }: { app: AppService; events: Event[]; detailed?: boolean }) {
  if (events.length === 0) return <p class="muted">No events are kept.</p>;
  return (
    <ol class="timeline" aria-label="History">
      {events.map((event) => {
        const { id, type = "UPDATED", summary, actor, generation, image, message, changedFields, problems } = event;
        const [tone, icon] = looks[type] ?? ["quiet", "info"];
        return (
          <li key={id}>
            <span class={`marker ${tone}`}>
              <Icon name={icon} />
            </span>
            <div class="entry">
              <p class="summary">
                <strong class="grow">{summary ?? sentenceCase(type)}</strong>
                <span class="fine">
                  <Time at={event.time} exact={detailed} />
                </span>
              </p>
              <p class="fine parts">
                <span>{actor}</span>
                {/* The revisions of an earlier app of this name are gone. */}
                {generation && event.uid === app.uid && (
                  <a href={`/${app.name ?? ""}/revisions/${generation}`}>Revision {generation}</a>
                )}
                {image && !summary?.includes(image) && <span class="mono">{image}</span>}
              </p>
              {message && <blockquote>{message}</blockquote>}
              {detailed && changedFields && (
                <p class="tags">
                  {changedFields.map((field) => (
                    <code>{field}</code>
                  ))}
                </p>
              )}
              {detailed && <Problems problems={problems} tone={tone} />}
            </div>
          </li>
        );
      })}
    </ol>
  );
}
