import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { Icon } from "../ui/icon";

/** A list that is being edited. Each item keeps its key, so that removing one does not move text between fields. */
export interface Items<T> {
  entries: [key: number, item: T][];
  values: T[];
  add: (...items: T[]) => void;
  set: (key: number, item: T) => void;
  remove: (key: number) => void;
}

export function useItems<T>(initial: T[] = []): Items<T> {
  const [entries, setEntries] = useState(() => [...initial.entries()]);
  const nextKey = useRef(initial.length);
  return {
    entries,
    values: entries.map(([, item]) => item),
    add: (...items) => setEntries((all) => [...all, ...items.map((item): [number, T] => [nextKey.current++, item])]),
    set: (key, item) => setEntries((all) => all.map((entry) => (entry[0] === key ? [key, item] : entry))),
    remove: (key) => setEntries((all) => all.filter(([other]) => other !== key)),
  };
}

interface Props<T> {
  /** What one item is, such as "Route". */
  noun: string;
  /** The list's field in the API, so that an error can name the item. */
  path: string;
  items: Items<T>;
  children: (item: T, change: (to: Partial<T>) => void) => ComponentChildren;
}

export function ItemFields<T>({ noun, path, items, children }: Props<T>) {
  return items.entries.map(([key, item], i) => (
    <fieldset
      key={key}
      class="item"
      aria-label={`${noun} ${i + 1}`}
      data-path={`${path}[${i}]`}
      data-label={`${noun} ${i + 1}`}
    >
      {children(item, (to) => items.set(key, { ...item, ...to }))}
      <button type="button" class="plain" aria-label="Remove" onClick={() => items.remove(key)}>
        <Icon name="trash" />
      </button>
    </fieldset>
  ));
}

export function AddButton({ onClick, children }: { onClick: () => void; children: string }) {
  return (
    <button type="button" onClick={onClick}>
      <Icon name="plus" /> {children}
    </button>
  );
}
