import type { Problem } from "@berth/client";
import { shortName } from "../../common/rollout";
import { element, type HTML, pre } from "./summary";
import { describe, say } from "./text";

/** Prints an app's problems with their log lines, and returns them as sections of the summary. */
export function showProblems(name: string, problems: Problem[] = []): HTML[] {
  if (problems.length === 0) return [];
  const heading = `Problems of ${shortName(name)}`;
  const texts = problems.map(describe);
  say([heading, ...texts].join("\n"));
  return [element("h4", heading), ...texts.map(pre)];
}
