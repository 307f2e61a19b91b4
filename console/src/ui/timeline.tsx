import type { AppService, Event, EventType } from "@berth/client";
import { sentenceCase } from "../words";
import type { Look } from "./badge";
import { Tags } from "./facts";
import { Icon } from "./icon";
import { Problems } from "./problems";
import { Time } from "./time";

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
  JOB_FAILED: ["bad", "cross"],
  WRITE_REFUSED: ["warn", "cross"],
  BREAK_GLASS: ["warn", "warning"],
  DRIFT_REPAIRED: ["warn", "restart"],
};

interface Props {
  events: Event[];
  /** The app whose events they are, if it is still there. */
  app?: AppService;
  /** Whether each event names its resource. */
  named?: boolean;
  detailed?: boolean;
}

export function Timeline({ events, ...options }: Props) {
  if (events.length === 0) return <p class="muted">No such events are kept.</p>;
  return (
    <ol class="timeline" aria-label="History">
      {events.map((event) => (
        <Entry key={event.id} event={event} {...options} />
      ))}
    </ol>
  );
}

function Entry({ event, app, named, detailed }: Omit<Props, "events"> & { event: Event }) {
  const {
    type = "UPDATED",
    summary,
    actor,
    resource,
    generation,
    image,
    message,
    changes,
    changedFields,
    release,
  } = event;
  const [tone, icon] = looks[type] ?? ["quiet", "info"];
  const changed =
    changes?.map(({ field = "", oldValue = "unset", newValue = "unset" }) => `${field}: ${oldValue} → ${newValue}`) ??
    changedFields;
  return (
    <li>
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
          {named && <span class="mono">{resource}</span>}
          {/* The revisions of an earlier app of this name are gone. */}
          {generation && app && event.uid === app.uid && (
            <a href={`/${app.name ?? ""}/revisions/${generation}`}>Revision {generation}</a>
          )}
          {release && <a href={`/${release}`}>{release}</a>}
          {image && !summary?.includes(image) && <span class="mono">{image}</span>}
        </p>
        {message && <blockquote>{message}</blockquote>}
        {detailed && changed && <Tags tags={changed} />}
        {detailed && <Problems problems={event.problems} tone={tone} />}
      </div>
    </li>
  );
}
