import type { ComponentChildren } from "preact";

/** One entry of a `dl.facts`. It is left out if it has nothing to say. */
export function Fact({ name, children }: { name: string; children: ComponentChildren }) {
  if (!children) return null;
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

export function Tags({ tags = [] }: { tags: string[] | undefined }) {
  return (
    <span class="tags">
      {tags.map((tag) => (
        <code>{tag}</code>
      ))}
    </span>
  );
}

export const labelTags = (labels: Record<string, string> = {}) =>
  Object.entries(labels).map(([key, value]) => `${key}=${value}`);

/** Shows an address, as a link only if it is a web address. */
export function Address({ address }: { address: string }) {
  return (
    <p class="mono">
      {/^https?:\/\//.test(address) ? (
        <a href={address} target="_blank" rel="noreferrer">
          {address}
        </a>
      ) : (
        address
      )}
    </p>
  );
}
