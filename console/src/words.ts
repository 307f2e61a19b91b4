/** Turns IMAGE_PULL_FAILED into "Image pull failed". */
export const sentenceCase = (constant: string) =>
  constant.charAt(0) + constant.slice(1).toLowerCase().replaceAll("_", " ");

export const count = (n: number, noun: string) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** Says how long something took, to two units. */
export function duration(from: string, to: string): string {
  const seconds = Math.max(1, Math.round((Date.parse(to) - Date.parse(from)) / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** Lists the reasons of problems, for the middle of a sentence. */
export const causesOf = (problems: { reason?: string }[] = []) =>
  problems.map(({ reason = "" }) => sentenceCase(reason).toLowerCase()).join(", ");
