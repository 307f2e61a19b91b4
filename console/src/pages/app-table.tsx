import type { AppService } from "@berth/client";
import { pathOf } from "../names";
import { navigate, query, withQuery } from "../state/router";
import { Badge, stateOf } from "../ui/badge";
import { Time } from "../ui/time";
import { count, sentenceCase } from "../words";

/** Only so many rows are ever drawn, which keeps a large fleet as quick as a small one. */
const pageSize = 50;

export function AppTable({ apps, showEnvironment }: { apps: AppService[]; showEnvironment: boolean }) {
  const pages = Math.ceil(apps.length / pageSize);
  const page = Math.min(Math.max(parseInt(query("page")) || 1, 1), pages);
  const first = (page - 1) * pageSize;
  const rows = apps.slice(first, first + pageSize);
  const turn = (by: number) => () => {
    if (page + by >= 1 && page + by <= pages) navigate(withQuery({ page: String(page + by) }));
  };
  return (
    <>
      {pages > 1 && (
        <nav class="toolbar pages" aria-label="Pages">
          <span class="grow muted" role="status">
            {first + 1}–{first + rows.length} of {count(apps.length, "app")}
          </span>
          {/* A button that became disabled would drop the focus. */}
          <button aria-disabled={page === 1} onClick={turn(-1)}>
            Previous
          </button>
          <button aria-disabled={page === pages} onClick={turn(1)}>
            Next
          </button>
        </nav>
      )}
      <table class="apps">
        <thead>
          <tr>
            <th>App</th>
            <th>State</th>
            <th class="wide image">Image</th>
            <th class="wide count">Available</th>
            <th class="wide count">Changed</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((app) => (
            <Row key={app.name} app={app} showEnvironment={showEnvironment} />
          ))}
        </tbody>
      </table>
    </>
  );
}

function Row({ app, showEnvironment }: { app: AppService; showEnvironment: boolean }) {
  const { environment, appServiceId } = pathOf(app);
  const { replicas, problems } = app.status ?? {};
  const reason = problems?.[0]?.reason;
  return (
    <tr>
      <td>
        <a href={`/${app.name ?? ""}`} data-stop>
          {showEnvironment && <span class="muted">{environment} / </span>}
          {appServiceId}
        </a>
      </td>
      <td>
        <Badge state={stateOf(app)} /> {reason && <span class="fine">{sentenceCase(reason)}</span>}
      </td>
      <td class="wide clip mono muted image">
        <bdi>{app.spec.image}</bdi>
      </td>
      <td class="wide count">
        {replicas?.desired === undefined
          ? "–"
          : `${Math.min(replicas.available ?? 0, replicas.desired)} / ${replicas.desired}`}
      </td>
      <td class="wide count muted">
        <Time at={app.updateTime} />
      </td>
    </tr>
  );
}

/** Has the up and down arrows move the focus among the search box and the rows. */
export function stepThroughRows(event: KeyboardEvent & { currentTarget: HTMLElement }) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("[data-stop]")];
  const at = stops.findIndex((stop) => stop === event.target);
  if (!step || at < 0) return;
  event.preventDefault();
  stops[at + step]?.focus();
}
