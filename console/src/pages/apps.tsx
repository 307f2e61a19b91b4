import type { AppService } from "@berth/client";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { CreateDialog } from "../actions/create";
import { pathOf } from "../names";
import { apps, appsByEnvironment, environments, findEnvironment, sortedApps } from "../state/fleet";
import { navigate, query, withQuery } from "../state/router";
import { canDeploy } from "../state/session";
import { lookOf, stateOf, tally } from "../ui/badge";
import { Heading } from "../ui/heading";
import { Icon } from "../ui/icon";
import { Empty, Loading } from "../ui/notice";
import { sentenceCase } from "../words";
import { AppTable, stepThroughRows } from "./app-table";
import { Frozen, NoEnvironments, placeOf } from "./environments";
import { NotFound } from "./not-found";

/** The apps of one environment, or of all. */
export function AppsPage({ environmentId }: { environmentId?: string }) {
  const [creating, setCreating] = useState(false);
  const environment = environmentId ? findEnvironment(environmentId) : undefined;
  if (environmentId && environments.value && !environment) return <NotFound what="environment" />;

  const targets = (environment ? [environment] : (environments.value ?? [])).filter(canDeploy);
  const all = environmentId ? (appsByEnvironment.value.get(environmentId) ?? []) : sortedApps.value;
  return (
    <>
      <Heading
        title={environmentId ?? "All apps"}
        trail={environmentId ? [["Environments", "/environments"]] : []}
        badges={<Frozen environment={environment} />}
        detail={environment && placeOf(environment)}
      >
        {targets.length > 0 && (
          <button class="primary" onClick={() => setCreating(true)}>
            <Icon name="plus" /> New app
          </button>
        )}
      </Heading>
      {!apps.value || !environments.value ? (
        <Loading />
      ) : all.length > 0 ? (
        <Browser all={all} showEnvironment={!environmentId} />
      ) : (
        <section class="card">
          {environments.value.length > 0 ? <NoApps canCreate={targets.length > 0} /> : <NoEnvironments />}
        </section>
      )}
      {creating && <CreateDialog targets={targets} onClose={() => setCreating(false)} />}
    </>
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

function matches(app: AppService, words: string[]): boolean {
  const { environment, appServiceId } = pathOf(app);
  const labels = Object.entries(app.labels ?? {}).map(([key, value]) => `${key}=${value}`);
  const text = [`${environment}/${appServiceId}`, app.spec.image, ...labels].join(" ").toLowerCase();
  return words.every((word) => text.includes(word));
}

function Browser({ all, showEnvironment }: { all: AppService[]; showEnvironment: boolean }) {
  const words = query("q").toLowerCase().split(/\s+/).filter(Boolean);
  const found = words.length > 0 ? all.filter((app) => matches(app, words)) : all;
  const state = query("state");
  const shown = state ? found.filter((app) => stateOf(app) === state) : found;
  const chip = (value: string) => ({ href: withQuery({ state: value, page: "" }), "aria-current": value === state });
  return (
    <section class="card flush" onKeyDown={stepThroughRows}>
      <div class="toolbar">
        <Search />
        <nav class="chips" aria-label="Filter by state">
          <a {...chip("")}>
            All <span>{found.length.toLocaleString("en")}</span>
          </a>
          {tally(found).map(([value, n]) => (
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

function Search() {
  const input = useRef<HTMLInputElement>(null);
  // A plain effect runs after the paint, and would miss a key pressed at first sight of the box.
  useLayoutEffect(() => {
    const focusOnSlash = (event: KeyboardEvent) => {
      if (event.key !== "/" || document.activeElement?.closest("input, select, dialog")) return;
      event.preventDefault();
      input.current?.select();
    };
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);
  return (
    <label class="search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label="Search apps"
        placeholder="Name, image or label"
        data-stop
        value={query("q")}
        onInput={({ currentTarget }) => navigate(withQuery({ q: currentTarget.value, page: "" }), { replace: true })}
      />
      <kbd aria-hidden="true">/</kbd>
    </label>
  );
}
