import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { idOf } from "./names";
import { auditsSomewhere, seesEverything } from "./state/access";
import { appsByEnvironment, environments } from "./state/fleet";
import { url } from "./state/router";
import { caller, loginOptions, signOut } from "./state/session";
import { lookOf, tally } from "./ui/badge";
import { Brand, Icon } from "./ui/icon";
import { ThemePicker } from "./ui/theme";
import { sentenceCase } from "./words";

export function Sidebar() {
  const { pathname } = url.value;
  const { open: noSignIn, serverVersion } = loginOptions.value;
  // On a narrow screen it folds into a bar.
  const [unfolded, setUnfolded] = useState(false);
  useEffect(() => setUnfolded(false), [pathname]);
  return (
    <aside class="sidebar" data-unfolded={unfolded}>
      <header>
        <Brand href="/" />
        <button class="plain menu" aria-label="Menu" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
          <Icon name="menu" />
        </button>
      </header>
      <nav aria-label="Main">
        <Item href="/" current={pathname === "/"}>
          <Icon name="apps" /> All apps
        </Item>
        <Item href="/versions" current={pathname === "/versions"}>
          <Icon name="columns" /> Versions
        </Item>
        <Item href="/releases" current={pathname.startsWith("/releases")}>
          <Icon name="up" /> Releases
        </Item>
        <Item href="/audit" current={pathname === "/audit"}>
          <Icon name="clock" /> Audit trail
        </Item>
        {auditsSomewhere() && (
          <Item href="/tokens" current={pathname === "/tokens"}>
            <Icon name="key" /> Tokens
          </Item>
        )}
        {seesEverything() && (
          <Item href="/clusters" current={pathname === "/clusters"}>
            <Icon name="server" /> Clusters
          </Item>
        )}
        <Item href="/environments" current={pathname === "/environments"}>
          <Icon name="layers" /> Environments
        </Item>
        <div class="nested">
          {environments.value?.map(({ name = "" }) => (
            <Item key={name} href={`/${name}`} current={`${pathname}/`.startsWith(`/${name}/`)}>
              <EnvironmentHealth id={idOf(name)} />
            </Item>
          ))}
        </div>
      </nav>
      <footer>
        <a class="nav-item" href="/docs" target="_blank">
          <Icon name="book" /> API reference
        </a>
        <ThemePicker />
        {!noSignIn && (
          <div class="account">
            <span class="grow clip" title={caller.value.actor}>
              {caller.value.actor}
            </span>
            <button class="plain" aria-label="Sign out" title="Sign out" onClick={() => signOut("signed out")}>
              <Icon name="out" />
            </button>
          </div>
        )}
        <p class="fine">
          <span class="clip">Berth {serverVersion}</span>
          <a href="/assets/licenses.txt" target="_blank">
            Licences
          </a>
        </p>
      </footer>
    </aside>
  );
}

function Item({ href, current, children }: { href: string; current: boolean; children: ComponentChildren }) {
  return (
    <a class="nav-item" href={href} aria-current={current ? "page" : undefined}>
      {children}
    </a>
  );
}

function EnvironmentHealth({ id }: { id: string }) {
  const apps = appsByEnvironment.value.get(id) ?? [];
  const [worst, howMany = 0] = tally(apps)[0] ?? [];
  return (
    <>
      <span class={`dot ${worst ? lookOf(worst)[0] : "quiet"}`} title={worst && `${sentenceCase(worst)}: ${howMany}`} />
      <span class="grow">{id}</span>
      <span class="fine">{apps.length > 0 && apps.length.toLocaleString("en")}</span>
    </>
  );
}
