import type { AppService, Environment } from "@berth/client";
import { CreateDialog } from "../actions/create";
import { pathOf } from "../names";
import { canChange } from "../state/access";
import { apps, environments, sortedApps } from "../state/fleet";
import { query, setQuery, withQuery } from "../state/router";
import { lookOf, stateOf, tally } from "../ui/badge";
import { Heading } from "../ui/heading";
import { Empty, Loading } from "../ui/notice";
import { Search } from "../ui/search";
import { sentenceCase } from "../words";
import { Action } from "../write/action";
import { AppTable, stepThroughRows } from "./app-table";
import { NoEnvironments } from "./environments";

export function AllAppsPage() {
  const within = environments.value ?? [];
  return (
    <>
      <Heading title="All apps">
        <NewApp within={within} />
      </Heading>
      <Apps all={sortedApps.value} within={within} showEnvironment />
    </>
  );
}

export function NewApp({ within }: { within: Environment[] }) {
  const targets = within.filter(canChange);
  if (targets.length === 0) return null;
  return (
    <Action icon="plus" primary dialog={<CreateDialog targets={targets} />}>
      New app
    </Action>
  );
}

interface Props {
  all: AppService[];
  /** The environments that the apps come from. */
  within: Environment[];
  showEnvironment: boolean;
}

export function Apps({ all, within, showEnvironment }: Props) {
  if (!apps.value) return <Loading />;
  if (all.length > 0) return <Browser all={all} showEnvironment={showEnvironment} />;
  return (
    <section class="card">
      {within.length > 0 ? <NoApps canCreate={within.some(canChange)} /> : <NoEnvironments />}
    </section>
  );
}

function NoApps({ canCreate }: { canCreate: boolean }) {
  return (
    <Empty icon="apps" title="No apps yet">
      <p>
        {canCreate ? "All that a new app needs is a name and an image." : "They will appear here as they are deployed."}
      </p>
    </Empty>
  );
}

/** A word of the form key=value means exactly that label. Any other word may be part of a name, an image or a label. */
function matches(app: AppService, words: string[]): boolean {
  const { environment, appServiceId } = pathOf(app);
  const labels = Object.entries(app.labels ?? {}).map(([key, value]) => `${key}=${value}`.toLowerCase());
  const text = [`${environment}/${appServiceId}`, app.spec.image.toLowerCase(), ...labels].join(" ");
  return words.every((word) => {
    if (!word.includes("=")) return text.includes(word);
    return labels.some((label) => (word.endsWith("=") ? label.startsWith(word) : label === word));
  });
}

function Browser({ all, showEnvironment }: { all: AppService[]; showEnvironment: boolean }) {
  const words = query("q").toLowerCase().split(/\s+/).filter(Boolean);
  const found = words.length > 0 ? all.filter((app) => matches(app, words)) : all;
  const state = query("state");
  const shown = state ? found.filter((app) => stateOf(app) === state) : found;
  const counts = new Map(tally(found));
  // The filter that is in force stays on show, even once no app is in that state.
  if (state && !counts.has(state)) counts.set(state, 0);
  const chip = (value: string) => ({ href: withQuery({ state: value, page: "" }), "aria-current": value === state });
  return (
    <section class="card flush" onKeyDown={stepThroughRows}>
      <div class="toolbar">
        <Search label="Search apps" placeholder="Name, image or label" onInput={(q) => setQuery({ q, page: "" })} />
        <nav class="chips" aria-label="Filter by state">
          <a {...chip("")}>
            All <span>{found.length.toLocaleString("en")}</span>
          </a>
          {[...counts].map(([value, n]) => (
            <a key={value} {...chip(value)}>
              <i class={`dot ${lookOf(value)[0]}`} /> {sentenceCase(value)} <span>{n.toLocaleString("en")}</span>
            </a>
          ))}
        </nav>
      </div>
      {shown.length > 0 ? (
        <AppTable apps={shown} showEnvironment={showEnvironment} />
      ) : (
        <Empty icon="search" title="No app matches">
          <a href={withQuery({ q: "", state: "", page: "" })}>Clear the filters</a>
        </Empty>
      )}
    </section>
  );
}
