import { useLayoutEffect, useRef } from "preact/hooks";
import { openDialog } from "./action";
import { onClose } from "./dialog";

/** Shows a secret that the server gives only once, and returns whether there was one. A repeat of a write lacks it. */
export function showOnce(title: string, secret: string | undefined): boolean {
  if (secret) openDialog(<ShownOnce title={title} secret={secret} />);
  return Boolean(secret);
}

function ShownOnce({ title, secret }: { title: string; secret: string }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          dialog.current?.close();
        }}
      >
        <h2>{title}</h2>
        <div class="stack">
          <p>Copy it now. It cannot be shown again.</p>
          <input class="mono" aria-label="Secret" readOnly value={secret} onFocus={(e) => e.currentTarget.select()} />
        </div>
        <footer>
          <div class="row">
            <button class="primary">Done</button>
          </div>
        </footer>
      </form>
    </dialog>
  );
}
