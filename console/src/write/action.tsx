import { signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { Fragment } from "preact";
import { useEffect } from "preact/hooks";
import { url } from "../state/router";
import { Icon, type IconName } from "../ui/icon";

/** The dialog that is open. It keeps the props that it was opened with, so live updates never move its fields. */
const open = signal<VNode>();

export const openDialog = (dialog: VNode) => void (open.value = dialog);
export const closeDialog = () => void (open.value = undefined);

interface Props {
  dialog: VNode;
  icon?: IconName;
  primary?: boolean;
  /** Tells the button from those of other rows, for people who go by ear. */
  of?: string;
  children: string;
}

/** A button that opens a dialog. */
export function Action({ dialog, icon, primary, of, children }: Props) {
  return (
    <button class={primary ? "primary" : ""} aria-label={of && `${children} ${of}`} onClick={() => openDialog(dialog)}>
      {icon && <Icon name={icon} />} {children}
    </button>
  );
}

export function DialogHost(): ComponentChildren {
  useEffect(() => closeDialog, [url.value.href]);
  return <Fragment key={open.value}>{open.value}</Fragment>;
}
