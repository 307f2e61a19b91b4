const unitSeconds: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };

/** Reads a duration such as `90s`, `10m`, `12h` or `3d`, and returns it in seconds. */
export function secondsOf(input: string, text: string): number {
  const [, amount, unit = ""] = /^(\d{1,7})([smhd])$/.exec(text) ?? [];
  const seconds = Number(amount) * (unitSeconds[unit] ?? 0);
  if (seconds > 0) return seconds;
  throw new Error(`${input} must be a duration such as 90s, 10m, 12h or 3d, and is ${JSON.stringify(text)}`);
}
