import type { ComponentChildren, InputHTMLAttributes } from "preact";
import { useId } from "preact/hooks";

/** What was typed in a form. A field that is empty gives undefined, so that a request leaves it out. */
export interface Form {
  /** Returns a field exactly as it was typed. */
  raw(name: string): string;
  text(name: string): string | undefined;
  number(name: string): number | undefined;
  checked(name: string): boolean;
  /** Returns the values of all fields with a name, such as a group of checkboxes. */
  all(name: string): string[];
}

export function readForm(element: HTMLFormElement): Form {
  const data = new FormData(element);
  const all = (name: string) => data.getAll(name).filter((value) => typeof value === "string");
  const raw = (name: string) => all(name)[0] ?? "";
  const text = (name: string) => raw(name).trim() || undefined;
  return {
    all,
    raw,
    text,
    number: (name) => (text(name) === undefined ? undefined : Number(raw(name))),
    checked: (name) => data.has(name),
  };
}

/** Returns a function that gives the form's label for the field of the API that an error names. */
export const labelsOf = (form: HTMLElement | null) => (field: string) => {
  const fields = [...(form?.querySelectorAll<HTMLElement>("[data-path]") ?? [])];
  const holds = (path: string) => `.${field}.`.replaceAll("[", ".[").includes(`.${path.replaceAll("[", ".[")}.`);
  return fields.find(({ dataset }) => holds(dataset.path ?? ""))?.dataset.label;
};

interface Labelled {
  label: string;
  name: string;
  /** The field of the API that this one fills, such as `spec.replicas`. By default it is the name. */
  path?: string;
  hint?: string;
}

interface ControlProps {
  id: string;
  name: string;
  "aria-describedby": string | undefined;
}

function Frame({ label, name, path, hint, control }: Labelled & { control: (of: ControlProps) => ComponentChildren }) {
  const id = useId();
  return (
    <div class="field" data-path={path ?? name} data-label={label}>
      <label for={id}>{label}</label>
      {control({ id, name, "aria-describedby": hint && `${id}-hint` })}
      {hint && (
        <span class="fine" id={`${id}-hint`}>
          {hint}
        </span>
      )}
    </div>
  );
}

type Typed = Labelled &
  Pick<InputHTMLAttributes, "required" | "placeholder" | "maxLength" | "min" | "max" | "pattern"> & {
    defaultValue?: string | number;
    onInput?: (text: string) => void;
  };

export function Field({ label, name, path, hint, numeric, onInput, ...input }: Typed & { numeric?: boolean }) {
  const shared = {
    ...input,
    autocomplete: "off",
    spellcheck: false,
    onInput: (event: { currentTarget: HTMLInputElement }) => onInput?.(event.currentTarget.value),
  };
  return (
    <Frame
      {...{ label, name, path, hint }}
      control={(of) =>
        numeric ? <input type="number" {...of} {...shared} /> : <input type="text" {...of} {...shared} />
      }
    />
  );
}

export function TextArea({
  rows = 2,
  required,
  placeholder,
  defaultValue,
  onInput,
  ...frame
}: Typed & { rows?: number }) {
  return (
    <Frame
      {...frame}
      control={(of) => (
        <textarea
          {...of}
          {...{ rows, required, placeholder, defaultValue }}
          autocomplete="off"
          spellcheck={false}
          onInput={(event) => onInput?.(event.currentTarget.value)}
        />
      )}
    />
  );
}

interface SelectProps extends Labelled {
  /** Each is a value, or a value and its label. */
  options: (string | [string, string])[];
  onChange?: (value: string) => void;
}

export function Select({ options, onChange, ...frame }: SelectProps) {
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  return (
    <Frame
      {...frame}
      control={(of) => (
        <select {...of} onChange={(event) => onChange?.(event.currentTarget.value)}>
          {pairs.map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      )}
    />
  );
}

type CheckboxProps = Pick<InputHTMLAttributes, "name" | "value" | "required" | "defaultChecked"> & { label: string };

export function Checkbox({ label, ...input }: CheckboxProps) {
  return (
    <label class="check">
      <input type="checkbox" {...input} /> {label}
    </label>
  );
}
