const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Returns the JSON merge patch that turns one object into another. It names only what differs. */
export function mergePatch(before: object, after: object): Record<string, unknown> {
  const [old, next] = [
    new Map<string, unknown>(Object.entries(before)),
    new Map<string, unknown>(Object.entries(after)),
  ];
  const changes = [...new Set([...old.keys(), ...next.keys()])].flatMap((key) => {
    const [from, to] = [old.get(key), next.get(key)];
    if (JSON.stringify(from) === JSON.stringify(to)) return [];
    return [[key, isObject(from) && isObject(to) ? mergePatch(from, to) : (to ?? null)] as const];
  });
  return Object.fromEntries(changes);
}
