import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

interface Props {
  title: string;
  /** The pages above this one, as labels and addresses. */
  trail?: [string, string][];
  badges?: ComponentChildren;
  detail?: ComponentChildren;
  /** What can be done on the page. */
  children?: ComponentChildren;
}

export function Heading({ title, trail = [], badges, detail, children }: Props) {
  const tabTitle = [title, ...trail.slice(1).map(([label]) => label), "Berth"].join(" · ");
  useEffect(() => {
    document.title = tabTitle;
  }, [tabTitle]);
  return (
    <header class="heading">
      <div>
        {trail.length > 0 && (
          <nav class="trail" aria-label="Breadcrumb">
            {trail.map(([label, href]) => (
              <a href={href}>{label}</a>
            ))}
          </nav>
        )}
        <div class="row">
          <h1>{title}</h1>
          {badges}
        </div>
        {detail && <p class="muted">{detail}</p>}
      </div>
      <div class="row">{children}</div>
    </header>
  );
}
