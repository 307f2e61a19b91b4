import { signal } from "@preact/signals";
import type { Tone } from "../ui/badge";

export interface Toast {
  tone: Tone;
  text: string;
}

/** The outcomes of writes that are on show. */
export const toasts = signal<Toast[]>([]);

/** How long good news stays, in milliseconds. Bad news stays until it is dismissed. */
const lifetime = 8000;

export function announce(tone: Tone, text: string) {
  const toast = { tone, text };
  toasts.value = [...toasts.value.filter((other) => other.tone !== "good"), toast];
  if (tone === "good") setTimeout(() => dismiss(toast), lifetime);
}

export function dismiss(toast: Toast) {
  toasts.value = toasts.value.filter((other) => other !== toast);
}
