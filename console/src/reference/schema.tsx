import { Fragment } from "preact";
import { idOf } from "../names";
import type { Schema } from "./openapi";

/** Shows a description, whose only markup is paragraphs and code. */
export function Prose({ text = "" }: { text: string | undefined }) {
  return text
    .split("\n\n")
    .map((paragraph) => <p>{paragraph.split("`").map((part, i) => (i % 2 ? <code>{part}</code> : part))}</p>);
}

export function TypeOf({ schema }: { schema: Schema }) {
  const { $ref, anyOf, items, additionalProperties: values, type = [], format } = schema;
  if ($ref) return <a href={`#${idOf($ref)}`}>{idOf($ref)}</a>;
  if (anyOf) {
    return anyOf.map((choice, i) => (
      <Fragment>
        {i > 0 && " or "}
        <TypeOf schema={choice} />
      </Fragment>
    ));
  }
  const inner = items ?? (values?.type || values?.$ref ? values : undefined);
  if (inner) {
    return (
      <>
        {items ? "list" : "map"} of <TypeOf schema={inner} />
      </>
    );
  }
  return (
    <>
      {schema.enum?.map((value) => `"${value}"`).join(" or ") ??
        (format === "date-time" ? "time" : [type].flat().join(" or "))}
    </>
  );
}

interface MemberProps {
  id?: string;
  name: string;
  schema?: Schema;
  description: string | undefined;
  notes?: (string | false | undefined)[];
}

/** One field, parameter or value. */
export function Member({ id, name, schema, description, notes = [] }: MemberProps) {
  return (
    <div class="member" id={id}>
      <dt>
        <code>{name}</code>
        {schema && (
          <span class="muted">
            <TypeOf schema={schema} />
          </span>
        )}
        {notes.map((note) => note && <span class={`badge ${note === "required" ? "warn" : "quiet"}`}>{note}</span>)}
      </dt>
      <dd>
        <Prose text={description} />
      </dd>
    </div>
  );
}

export function Members({ schema }: { schema: Schema }) {
  const { properties = {}, required = [] } = schema;
  const rank = ([name, { readOnly }]: [string, Schema]) => (required.includes(name) ? 0 : readOnly ? 2 : 1);
  return (
    <dl>
      {Object.entries(properties)
        .sort((a, b) => rank(a) - rank(b))
        .map(([name, field]) => (
          <Member
            name={name}
            schema={field}
            description={field.description}
            notes={[required.includes(name) && "required", field.readOnly && "read-only"]}
          />
        ))}
      {schema.enum?.map((value, i) => (
        <Member name={value} description={schema["x-enum-descriptions"]?.[i]} />
      ))}
    </dl>
  );
}
