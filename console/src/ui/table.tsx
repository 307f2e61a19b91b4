import type { ComponentChildren } from "preact";

interface Props<T> {
  label: string;
  rows: T[];
  /** Each column's heading and what it shows of a row. A column that is headed "Actions" holds buttons. */
  columns: Record<string, (row: T) => ComponentChildren>;
  /** What to show if there are no rows. */
  empty: ComponentChildren;
}

/** A table that becomes a list of cards on a narrow screen, so that no column is hidden. */
export function Table<T extends { name?: string; id?: string }>({ label, rows, columns, empty }: Props<T>) {
  if (rows.length === 0) return <p class="code-note">{empty}</p>;
  const entries = Object.entries(columns);
  return (
    <table class="list" aria-label={label}>
      <thead>
        <tr>
          {entries.map(([heading]) => (
            <th>{heading === "Actions" ? <span class="unseen">{heading}</span> : heading}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.name ?? row.id}>
            {entries.map(([heading, cell]) => (
              <td data-heading={heading}>
                <div class={heading === "Actions" ? "row" : ""}>{cell(row)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** A card with a title, whose content reaches its edges. */
export function Panel(props: { title: string; tools?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="card flush" aria-label={props.title}>
      <header class="toolbar">
        <h2 class="grow">{props.title}</h2>
        {props.tools}
      </header>
      {props.children}
    </section>
  );
}
