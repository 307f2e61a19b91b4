import { useLayoutEffect, useRef } from "preact/hooks";
import { query, setQuery } from "../state/router";
import { Icon } from "./icon";

interface Props {
  label: string;
  placeholder: string;
  onInput: (text: string) => void;
}

/** A search box that shows the address's `q`. The slash key leads to it. */
export function Search({ label, placeholder, onInput }: Props) {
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
        aria-label={label}
        placeholder={placeholder}
        data-stop
        value={query("q")}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
      />
      <kbd aria-hidden="true">/</kbd>
    </label>
  );
}

interface FilterProps {
  label: string;
  /** The parameter of the address that holds the choice. */
  name: string;
  /** What it is called to choose nothing. */
  none: string;
  /** Each is a value, or a value and its label. */
  options: (string | [string, string])[];
}

/** A choice that is kept in the address. One that came in a link is shown even if it is not on offer. */
export function Filter({ label, name, none, options }: FilterProps) {
  const chosen = query(name);
  const labels = new Map([
    ["", none],
    ...options.map((each): [string, string] => (typeof each === "string" ? [each, each] : each)),
  ]);
  if (!labels.has(chosen)) labels.set(chosen, chosen);
  return (
    <select
      aria-label={label}
      value={chosen}
      onChange={({ currentTarget }) => setQuery({ [name]: currentTarget.value })}
    >
      {[...labels].map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}
