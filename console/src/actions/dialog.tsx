import { ConnectionError } from "@berth/client";
import type { ComponentChildren, InputHTMLAttributes } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../ui/icon";
import { ErrorNotice, Notice } from "../ui/notice";

/** Returns what was typed in one of a form's fields. */
export type Form = (field: string) => string;

interface Props {
  title: string;
  action: string;
  disabled?: boolean;
  /** Makes the write, and returns whether the dialog is done. */
  onSubmit: (form: Form) => Promise<boolean>;
  onClose: () => void;
  children: ComponentChildren;
}

/** A form that makes one write. If that fails, it stays open with all that was typed. */
export function Dialog({ title, action, disabled, onSubmit, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function submit(data: FormData) {
    setBusy(true);
    setError(undefined);
    try {
      // Closing, unlike removing, gives the focus back to the button that opened it.
      if (await onSubmit((field) => (data.get(field) as string | null) ?? "")) dialog.current?.close();
    } catch (failure) {
      setError(failure);
    }
    setBusy(false);
  }

  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!busy) void submit(new FormData(event.currentTarget));
        }}
      >
        <h2 id={titleId}>{title}</h2>
        <div class="stack">
          {children}
          <Field label="Note" name="message" maxLength={1000} hint="Optional. It is kept in the history." />
        </div>
        <footer class="stack">
          {error instanceof ConnectionError ? (
            <Notice tone="warn" icon="warning" title="The server did not answer">
              <p>The change may have been made. It is safe to try again: it cannot be made twice.</p>
            </Notice>
          ) : (
            error !== undefined && <ErrorNotice title="The change was not made" error={error} />
          )}
          <div class="row">
            <button type="button" onClick={() => dialog.current?.close()}>
              Cancel
            </button>
            <button class="primary" disabled={disabled} aria-busy={busy}>
              {busy && <Icon name="spinner" />} {action}
            </button>
          </div>
        </footer>
      </form>
    </dialog>
  );
}

type FieldProps = Pick<
  InputHTMLAttributes,
  "name" | "required" | "defaultValue" | "placeholder" | "maxLength" | "min" | "max"
> & {
  label: string;
  hint?: string;
  numeric?: boolean;
};

export function Field({ label, hint, numeric, ...input }: FieldProps) {
  const id = useId();
  const shared = { ...input, id, autocomplete: "off", spellcheck: false, "aria-describedby": hint && `${id}-hint` };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {numeric ? <input type="number" {...shared} /> : <input type="text" {...shared} />}
      {hint && (
        <span class="fine" id={`${id}-hint`}>
          {hint}
        </span>
      )}
    </div>
  );
}

/** The note of a write, unless it is empty. */
export const noteOf = (form: Form) => form("message").trim() || undefined;
