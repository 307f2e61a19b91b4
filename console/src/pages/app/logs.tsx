import { pathOf } from "../../names";
import { query } from "../../state/router";
import { LogView } from "../../ui/log";
import { Filter } from "../../ui/search";
import { useInstances } from "./pods";
import type { TabProps } from "./tab";

/** How many lines of each container a log begins with, unless a time is chosen. */
const tail = 500;

export function Logs({ app }: TabProps) {
  const pods = useInstances({ app }).value ?? [];
  const containers = new Set(pods.flatMap(({ containers = [] }) => containers.map(({ name = "" }) => name)));
  const revisions = new Set(
    pods.flatMap(({ revision }) => (revision ? [String(revision)] : [])).concat(query("revision") || []),
  );
  const [since, previous] = [query("since"), query("previous") === "true"];
  return (
    <LogView
      path={pathOf(app)}
      which={{
        follow: !previous,
        previous,
        since: since || undefined,
        tail: since ? undefined : tail,
        instance: query("instance") || undefined,
        container: query("container") || undefined,
        revision: Number(query("revision")) || undefined,
      }}
    >
      <Filter label="Pod" name="instance" none="All pods" options={pods.map(({ name = "" }) => name)} />
      <Filter label="Container" name="container" none="All containers" options={[...containers]} />
      <Filter
        label="Revision"
        name="revision"
        none="All revisions"
        options={[...revisions].map((revision) => [revision, `Revision ${revision}`])}
      />
      <Filter
        label="Since"
        name="since"
        none={`Last ${tail} lines`}
        options={[
          ["15m", "Last 15 minutes"],
          ["1h", "Last hour"],
          ["24h", "Last day"],
        ]}
      />
      <Filter label="Run" name="previous" none="Present run" options={[["true", "Before the last crash"]]} />
    </LogView>
  );
}
