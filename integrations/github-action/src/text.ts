import * as core from "@actions/core";
import { BerthError, type Problem } from "@berth/client";

/** Shows control characters as escapes, so that a container's output cannot redraw the log. */
export const printable = (text: string) =>
  text.replace(/[^\P{Cc}\n\t]/gu, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Prints to the step's log. The runner obeys `::` at the start of a line and `##[` anywhere, so both are broken up. */
export function say(text: string) {
  core.info(
    printable(text)
      .replace(/^(\s*:):/gm, "$1 :")
      .replaceAll("##[", "## ["),
  );
}

/** Returns a problem as the CLI prints it. */
export function describe({ reason = "", container, message = "", logTail, hint }: Problem): string {
  return [
    `${reason}${container ? ` in container ${container}` : ""}: ${message}`,
    ...(logTail?.trimEnd().split("\n") ?? []).map((line) => `  | ${line}`),
    ...(hint ? [`  hint: ${hint}`] : []),
  ].join("\n");
}

/** Returns an error's message with its causes, since that is where Node puts a refused connection or certificate. */
export function explain(error: unknown): string {
  if (error instanceof BerthError) return printable([error.reason, error.message].filter(Boolean).join(": "));
  if (!(error instanceof Error)) return printable(String(error));
  return printable(error.message) + (error.cause ? `: ${explain(error.cause)}` : "");
}
