import { Heading } from "../ui/heading";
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
