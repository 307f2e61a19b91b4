import { idOf } from "../names";
import type { Description, Route, Schema } from "./openapi";
import { Member, Members, Prose, TypeOf } from "./schema";

export function Method({ method }: { method: string }) {
  const tone = { GET: "busy", POST: "good", DELETE: "bad" }[method] ?? "warn";
  return <span class={`method ${tone}`}>{method}</span>;
}

export function OperationView({ route, api }: { route: Route; api: Description }) {
  const { parameters = [], requestBody, responses } = route;
  const body = Object.values(requestBody?.content ?? {})[0]?.schema;
  const { "200": success = {}, ...errors } = responses;
  return (
    <article class="card operation" id={route.operationId}>
      <h3>
        <a href={`#${route.operationId}`}>{route.summary}</a>
      </h3>
      <p class="route">
        <Method method={route.method} /> <span class="mono">{route.path}</span>
      </p>
      <Prose text={route.description} />
      <pre tabIndex={0}>{curl(route, api, body)}</pre>
      {parameters.length > 0 && <h4>Parameters</h4>}
      <dl>
        {parameters.map((parameter) => (
          <Member {...parameter} notes={[parameter.in, parameter.required && "required"]} />
        ))}
      </dl>
      {body && (
        <details>
          <summary>
            <h4>Body</h4> {idOf(body.$ref)} {!requestBody?.required && "(optional)"}
          </summary>
          {requestBody?.description && <Prose text={requestBody.description} />}
          <Members schema={resolve(api, body)} />
        </details>
      )}
      <h4>Response</h4>
      <Prose text={success.description} />
      <dl>
        {Object.entries(success.content ?? {}).map(([type, { schema }]) => (
          <div class="member">
            <dt>
              <code>{type}</code>
              <span>
                <TypeOf schema={schema} />
              </span>
            </dt>
          </div>
        ))}
      </dl>
      <p class="tags">
        <span class="muted">Headers</span>
        {Object.keys(success.headers ?? {}).map((name) => (
          <a href="#headers">{name}</a>
        ))}
      </p>
      <p class="tags">
        <span class="muted">Errors</span>
        {Object.entries(errors).map(([status, { $ref }]) => (
          <a href={`#error-${idOf($ref)}`}>{status === "default" ? "others" : status}</a>
        ))}
      </p>
    </article>
  );
}

const resolve = (api: Description, schema: Schema) => api.components.schemas[idOf(schema.$ref)] ?? schema;

/** Turns appServiceId into APP_SERVICE_ID. */
const placeholder = (name: string) => name.replace(/[A-Z]/g, "_$&").toUpperCase();

/** The shortest call of a route, with placeholders in capitals. */
function curl({ method, path, parameters = [], security }: Route, api: Description, body?: Schema): string {
  const query = parameters
    .filter((p) => p.in === "query" && p.required)
    .map(({ name }) => `${name}=${placeholder(name)}`);
  const url = location.origin + path.replace(/\{(\w+)\}/g, (_, name: string) => placeholder(name));
  return [
    `curl ${method === "GET" ? "" : `-X ${method} `}'${[url, query.join("&")].filter(Boolean).join("?")}'`,
    security?.length !== 0 && '-H "Authorization: Bearer $BERTH_TOKEN"',
    body && `--json '${JSON.stringify(sample(api, body, ""))}'`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}

/** Samples of the schemas whose required fields alone would be refused, because one of several others is needed too. */
const samples: Record<string, object> = {
  Grant: { role: "viewer", environment: "-" },
  Change: { app: "environments/ENVIRONMENT/appServices/APP_SERVICE_ID", image: "IMAGE" },
};

function sample(api: Description, reference: Schema, name: string): unknown {
  const written = samples[idOf(reference.$ref)];
  if (written) return written;
  const { type, items, properties, required = [], enum: values } = resolve(api, reference);
  if (items) return [sample(api, items, name)];
  if (properties)
    return Object.fromEntries(required.map((field) => [field, sample(api, properties[field] ?? {}, field)]));
  return values?.[0] ?? (type === "integer" ? 1 : placeholder(name));
}
