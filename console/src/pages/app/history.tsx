import type { AppService } from "@berth/client";
import { useState } from "preact/hooks";
import { type AppPath, pageOf, pathOf } from "../../names";
import { collect, pace, useLoad } from "../../state/load";
import { berth } from "../../state/session";
import { Await, More } from "../../ui/notice";
import { Timeline } from "../../ui/timeline";
import type { TabProps } from "./tab";

const pageSize = 50;
const recent = 4;

export function useEvents(path: AppPath, limit: number, inputs: unknown[]) {
  return useLoad(
    (signal) =>
      collect(limit, async (query) => {
        const page = await berth.listAppServiceEvents({ path, query, signal });
        return [page.events, page.nextPageToken];
      }),
    [...inputs, limit],
    () => pace.resting,
  );
}

/** Most events come with a change of one of these. */
const signsOf = ({ etag, status }: AppService) => [etag, status?.state, status?.repairs?.at(-1)?.id];

export function History({ app }: TabProps) {
  const [limit, setLimit] = useState(pageSize);
  return (
    <Await loaded={useEvents(pathOf(app), limit, signsOf(app))} what="the history">
      {(events) => (
        <section class="card stack">
          <Timeline app={app} events={events} detailed />
          {events.length >= limit && <More onClick={() => setLimit(limit + pageSize)}>Show older events</More>}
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
        <a href={`${pageOf(app)}/history`}>See all</a>
      </header>
      <Await loaded={useEvents(pathOf(app), recent, signsOf(app))} what="the history">
        {(events) => <Timeline app={app} events={events} />}
      </Await>
    </section>
  );
}
