import { caller, signOut } from "../state/session";
import { Heading } from "../ui/heading";
import { Brand } from "../ui/icon";
import { Empty } from "../ui/notice";

export function NotFound({ what }: { what: string }) {
  return (
    <>
      <Heading title="Not found" />
      <section class="card">
        <Empty icon="search" title={`There is no such ${what}`}>
          <p>It may have been deleted, or your role may not let you see it.</p>
          <a href="/">See all apps</a>
        </Empty>
      </section>
    </>
  );
}

export function NoRole() {
  return (
    <main class="gate">
      <Brand href="/" />
      <section class="card stack">
        <h1>You have no role yet</h1>
        <p>
          You are signed in as <strong>{caller.value.actor}</strong>. Ask an admin for a role in an environment, and
          then load this page again.
        </p>
        <button onClick={() => signOut("signed out")}>Sign out</button>
      </section>
    </main>
  );
}
