import type { Caller } from "@berth/client";
import { useEffect, useRef } from "preact/hooks";
import { AppPage } from "./pages/app/page";
import { AppsPage } from "./pages/apps";
import { EnvironmentsPage } from "./pages/environments";
import { NotFound } from "./pages/not-found";
import { SignIn } from "./pages/sign-in";
import { Sidebar } from "./sidebar";
import { followFleet, outage } from "./state/fleet";
import { url } from "./state/router";
import { session, start } from "./state/session";
import { ErrorNotice, Loading, Notice } from "./ui/notice";

export function Shell() {
  const current = session.value;
  switch (current.state) {
    case "starting":
      return <Loading />;
    case "broken":
      return (
        <main class="gate">
          <ErrorNotice title="Could not reach Berth" error={current.error} retry={() => void start()} />
        </main>
      );
    case "signed-out":
      return <SignIn expired={current.expired} failure={current.error} />;
    case "signed-in":
      return <Workspace caller={current.caller} />;
  }
}

function Workspace({ caller }: { caller: Caller }) {
  useEffect(followFleet, []);
  const main = useRef<HTMLElement>(null);
  const segments = url.value.pathname.split("/").filter(Boolean);
  // An app's tabs are one page.
  const page = segments.slice(0, 4).join("/");
  const shown = useRef(page);
  useEffect(() => {
    if (shown.current === page) return;
    shown.current = page;
    // As loading a page would, for those who go by keyboard or by ear.
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);
  return (
    <div class="layout">
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <Sidebar caller={caller} />
      <main id="main" ref={main} tabIndex={-1}>
        <Outage />
        <Page key={page} segments={segments} />
      </main>
    </div>
  );
}

/** A page's address is the name of its resource. */
function Page({ segments }: { segments: string[] }) {
  const [collection, environment, kind, appServiceId, tab, revision] = segments;
  if (!collection) return <AppsPage />;
  if (collection !== "environments") return <NotFound what="page" />;
  if (!environment) return <EnvironmentsPage />;
  if (!kind) return <AppsPage environmentId={environment} />;
  if (kind !== "appServices" || !appServiceId) return <NotFound what="page" />;
  return <AppPage path={{ environment, appServiceId }} tab={tab} revision={revision} />;
}

function Outage() {
  if (!outage.value) return null;
  if (!outage.value.retrying) {
    return <ErrorNotice title="Live updates have stopped" error={outage.value.error} retry={() => location.reload()} />;
  }
  return (
    <Notice tone="warn" icon="spinner" title="Connection lost">
      <p>What you see may be out of date. It will catch up as soon as the server answers.</p>
    </Notice>
  );
}
