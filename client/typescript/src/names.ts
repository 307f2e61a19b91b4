/** Stands in for a call's ids: the resource name that the API returned, such as `environments/dev/appServices/web`. */
export type Name = Record<"name", string | undefined>;

/** Lets the options of a call have a name as their `path`. */
export type Named<Data> = Data extends { path: object }
  ? { [Key in keyof Data]: Key extends "path" ? Data[Key] | Name : Data[Key] }
  : Data;

/** Returns the ids for a route's placeholders. The whole path, or any one id, may be given as a resource name. */
export function idsOf(route: string, path: object = {}): Record<string, unknown> {
  const given: Record<string, unknown> = { ...path };
  const ids = { ...given };
  const segments = route.replace(/^\/v1\/|:\w+$/g, "").split("/");
  const placeholders = segments.flatMap((segment, at) =>
    segment.startsWith("{") ? [{ field: segment.slice(1, -1), at }] : [],
  );

  const spread = (field: string, name: unknown, last: number) => {
    const form = segments.slice(0, last + 1).map((segment) => (segment.startsWith("{") ? "ID" : segment));
    const parts = typeof name === "string" ? name.split("/") : [];
    if (parts.length !== form.length || parts.some((part, at) => !part || (form[at] !== "ID" && form[at] !== part))) {
      throw new TypeError(`path.${field} must be like ${form.join("/")}, and is ${JSON.stringify(name)}`);
    }
    for (const { field: other, at } of placeholders.filter(({ at }) => at <= last)) {
      const id = ids[other] as string | number | undefined;
      if (id && !isName(id) && String(id) !== parts[at]) {
        throw new TypeError(`path.${other} is ${JSON.stringify(id)}, but path.${field} is ${JSON.stringify(name)}`);
      }
      ids[other] = parts[at];
    }
  };
  for (const { field, at } of placeholders) if (isName(given[field])) spread(field, given[field], at);
  // A program may pass an object that has every id and, by chance, a name that means something else.
  const missing = placeholders.some(({ field }) => given[field] === undefined);
  if ("name" in given && missing) spread("name", given.name, placeholders.at(-1)?.at ?? 0);

  for (const { field } of placeholders) {
    // A URL treats these as steps along its path, so the call would reach another resource.
    if (ids[field] === "." || ids[field] === "..") throw new TypeError(`path.${field} is only dots, and is no id`);
  }
  return ids;
}

const isName = (id: unknown) => typeof id === "string" && id.includes("/");
