import { parseYAML } from "../../../integrations/common/yaml";
import { nonce, Widget } from "../ui/widget";

/** A value that is being edited, or why what has been typed is not one yet. */
export type Draft<T> = { value: T; error?: undefined } | { value?: undefined; error: unknown };

export function draftOf<T>(make: () => T): Draft<T> {
  try {
    return { value: make() };
  } catch (error) {
    return { error };
  }
}

/** Returns a draft's value, and throws if it has none. */
export function valueOf<T>({ value, error }: Draft<T>): T {
  if (value === undefined) throw error;
  return value;
}

interface Props<T> {
  label: string;
  text: string;
  onChange: (draft: Draft<T>) => void;
}

/** Edits an object as YAML. Only the syntax is checked here, as the server checks the rest. */
export function YAMLEditor<T extends object>({ label, text, onChange }: Props<T>) {
  const read = (typed: string) => onChange(draftOf(() => (parseYAML(typed) ?? {}) as T));
  return (
    <Widget
      name="editor"
      mount={async (parent) =>
        (await import("../widgets/editor")).mountEditor(parent, { text, label, nonce, onChange: read })
      }
    />
  );
}
