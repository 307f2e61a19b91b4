import { type AppService, BerthError } from "@berth/client";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { type AppPath, pathOf } from "../names";
import { offer } from "../state/fleet";
import { berth } from "../state/session";
import { Diff } from "../ui/diff";
import { Notice } from "../ui/notice";
import { toYAML } from "../ui/yaml";
import { Dialog, type Form } from "./dialog";

export interface ActionProps {
  app: AppService;
  onClose: () => void;
}

/** The part of a call that names the app, and has the write fail if it has changed. */
export interface Guard {
  path: AppPath;
  headers: { "If-Match": string | undefined };
}

interface Props extends ActionProps {
  title: string;
  action: string;
  disabled?: boolean;
  write: (guard: Guard, form: Form) => Promise<AppService>;
  children: ComponentChildren;
}

/**
 * A dialog whose write holds only for the app as it was when the dialog opened. After
 * someone else's write it shows what they changed, and lets the person decide again.
 */
export function GuardedDialog({ app, action, write, children, ...dialog }: Props) {
  const [{ seen, before }, setVersions] = useState<{ seen: AppService; before?: AppService }>({ seen: app });
  const path = pathOf(app);

  async function submit(form: Form) {
    try {
      offer(await write({ path, headers: { "If-Match": seen.etag } }, form));
      return true;
    } catch (error) {
      if (!(error instanceof BerthError && error.reason === "ETAG_MISMATCH")) throw error;
      setVersions({ before: seen, seen: await berth.getAppService({ path }) });
      return false;
    }
  }

  return (
    <Dialog {...dialog} action={before ? `${action} anyway` : action} onSubmit={submit}>
      {before && (
        <>
          <Notice tone="warn" icon="warning" title="The app has changed since you opened this">
            <p>Your change was not made. It is now at revision {seen.generation}, with this difference:</p>
          </Notice>
          <div class="card flush">
            <Diff before={toYAML(before)} after={toYAML(seen)} />
          </div>
        </>
      )}
      {children}
    </Dialog>
  );
}
