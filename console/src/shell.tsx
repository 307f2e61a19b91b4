import { useEffect, useRef } from "preact/hooks";
import { AuditPage } from "./pages/admin/audit";
import { ClustersPage } from "./pages/admin/clusters";
import { TokensPage } from "./pages/admin/tokens";
import { AppPage } from "./pages/app/page";
import { AllAppsPage } from "./pages/apps";
import { EnvironmentPage } from "./pages/environment/page";
import { EnvironmentsPage } from "./pages/environments";
import { NoRole, NotFound } from "./pages/not-found";
import { ReleasesPage } from "./pages/releases/list";
import { ReleasePage } from "./pages/releases/release";
import { SignIn } from "./pages/sign-in";
import { VersionsPage } from "./pages/versions";
import { Sidebar } from "./sidebar";
import { auditsSomewhere, hasAnyRole, seesEverything } from "./state/access";
import { apps, followFleet, outage } from "./state/fleet";
import { formerPlace, url } from "./state/router";
import { session, start } from "./state/session";
import { ErrorNotice, Loading, Notice } from "./ui/notice";
import { Toasts } from "./ui/toasts";
import { DialogHost } from "./write/action";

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
      return <SignIn ending={current.ending} failure={current.error} />;
    case "signed-in":
      return hasAnyRole() ? <Workspace /> : <NoRole />;
  }
}

function Workspace() {
  useEffect(followFleet, []);
  const main = useRef<HTMLElement>(null);
  const segments = url.value.pathname.split("/").filter(Boolean);
  // The tabs of an app, or of an environment, are one page.
  const page = segments.slice(0, segments[2] === "appServices" ? 4 : 2).join("/");
  const shown = useRef(page);
  useEffect(() => {
    if (shown.current === page) return;
    shown.current = page;
    // As loading a page would, for those who go by keyboard or by ear.
    const { scrollY = 0, link = "" } = formerPlace() ?? {};
    const former = main.current?.querySelector<HTMLElement>(`a[href="${CSS.escape(link)}"]`);
    (former ?? main.current)?.focus({ preventScroll: true });
    scrollTo(0, scrollY);
  }, [page]);
  return (
    <div class="layout">
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <Sidebar />
      <main id="main" ref={main} tabIndex={-1}>
        <Outage />
        {/* If no app has arrived, most pages would only show a spinner under the notice. */}
        {(apps.value ?? !outage.value) && <Page key={page} segments={segments} />}
        <Toasts />
        <DialogHost />
      </main>
    </div>
  );
}

/** A page's address is the name of its resource. */
function Page({ segments }: { segments: string[] }) {
  const [section = "", id, kind, item, tab, tabItem] = segments;
  if (section === "environments" && id) {
    if (kind !== "appServices") return <EnvironmentPage id={id} tab={kind} item={item} />;
    if (item) return <AppPage path={{ environment: id, appServiceId: item }} tab={tab} item={tabItem} />;
  }
  if (section === "releases" && id && !kind) return <ReleasePage releaseId={id} />;
  const pages = new Map([
    ["", AllAppsPage],
    ["environments", EnvironmentsPage],
    ["versions", VersionsPage],
    ["releases", ReleasesPage],
    ["audit", AuditPage],
    ["clusters", seesEverything() ? ClustersPage : undefined],
    ["tokens", auditsSomewhere() ? TokensPage : undefined],
  ]);
  const List = id ? undefined : pages.get(section);
  return List ? <List /> : <NotFound what="page" />;
}

function Outage() {
  if (!outage.value) return null;
  return (
    <div class="outage">
      {outage.value.retrying ? (
        <Notice tone="warn" icon="spinner" title="Connection lost">
          <p>What you see may be out of date. It will catch up as soon as the server answers.</p>
        </Notice>
      ) : (
        <ErrorNotice title="Live updates have stopped" error={outage.value.error} retry={() => location.reload()} />
      )}
    </div>
  );
}
