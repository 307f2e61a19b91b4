import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { idOf } from "../names";
import { useLoad } from "../state/load";
import { Brand, Icon } from "../ui/icon";
import { Await } from "../ui/notice";
import { ThemePicker } from "../ui/theme";
import { type Description, type Route, routesOf } from "./openapi";
import { Method, OperationView } from "./operation";
import { Member, Members, Prose } from "./schema";
import "../styles/reference.css";

function Page() {
  const description = useLoad(
    async (signal) => (await (await fetch("/openapi.json", { signal })).json()) as Description,
    [],
  );
  return (
    <Await loaded={description} what="the description of the API">
      {(api) => <Reference api={api} />}
    </Await>
  );
}

function Reference({ api }: { api: Description }) {
  // The browser looked for the address's anchor before there was any.
  useEffect(() => document.getElementById(location.hash.slice(1))?.scrollIntoView(), []);
  const routes = routesOf(api);
  return (
    <div class="layout">
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <Contents routes={routes} tags={api.tags.map(({ name }) => name)} />
      <main id="main" tabIndex={-1}>
        <h1>API reference</h1>
        <Prose text={api.info.description} />
        <p>
          This page shows <a href="/openapi.json">/openapi.json</a>. The same API is served as gRPC, with reflection.
        </p>
        <Basics api={api} routes={routes} />
        {api.tags.map(({ name, description }) => (
          <section class="stack" id={`tag-${name}`}>
            <h2>{name}</h2>
            <Prose text={description} />
            {routes.map((route) => route.tags.includes(name) && <OperationView route={route} api={api} />)}
          </section>
        ))}
        <section class="stack" id="schemas">
          <h2>Schemas</h2>
          {Object.entries(api.components.schemas).map(([name, schema]) => (
            <article class="card operation" id={name}>
              <h3>
                <a href={`#${name}`}>{name}</a>
              </h3>
              <Prose text={schema.description} />
              <Members schema={schema} />
            </article>
          ))}
        </section>
      </main>
    </div>
  );
}

function Basics({ api: { components }, routes }: { api: Description; routes: Route[] }) {
  const errors = new Map(routes.flatMap(({ responses }) => Object.entries(responses).filter(([, { $ref }]) => $ref)));
  return (
    <>
      <section class="stack" id="authentication">
        <h2>Authentication</h2>
        <Prose text={`Send \`Authorization: Bearer TOKEN\`. ${components.securitySchemes.bearer?.description ?? ""}`} />
        <p>
          To get a token, ask an admin of your environment. They can issue one on the console's{" "}
          <a href="/tokens">Tokens</a> page, with <code>berth token create</code>, or with{" "}
          <a href="#createToken">Create token</a>. The samples below read it from <code>$BERTH_TOKEN</code>.
        </p>
      </section>
      <section class="stack" id="headers">
        <h2>Response headers</h2>
        <dl>
          {Object.entries(components.headers).map(([name, header]) => (
            <Member name={name} {...header} />
          ))}
        </dl>
      </section>
      <section class="stack" id="errors">
        <h2>Errors</h2>
        <p>
          Every error has an <a href="#ErrorResponse">ErrorResponse</a> as its body, with one of these reasons.
        </p>
        <dl class="errors">
          {[...errors]
            .sort(([a], [b]) => a.localeCompare(b))
            .map(([status, { $ref }]) => (
              <Member
                id={`error-${idOf($ref)}`}
                name={status === "default" ? "Others" : status}
                description={components.responses[idOf($ref)]?.description}
              />
            ))}
        </dl>
      </section>
    </>
  );
}

/** Words that people search for, and that the API calls something else. */
const commands: Record<string, string> = {
  createAppService: "deploy",
  applyAppService: "deploy",
  updateAppService: "deploy",
};

function Contents({ routes, tags }: { routes: Route[]; tags: string[] }) {
  const [search, setSearch] = useState("");
  const [unfolded, setUnfolded] = useState(false);
  const words = search.toLowerCase().split(/\s+/);
  const found = routes.filter(({ summary, path, operationId, description }) => {
    const text = [summary, path, operationId, description, commands[operationId]].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  return (
    <aside class="sidebar" data-unfolded={unfolded}>
      <header>
        <Brand href="/" />
        <button class="plain menu" aria-label="Menu" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
          <Icon name="menu" />
        </button>
      </header>
      <label class="search">
        <Icon name="search" />
        <input
          type="search"
          aria-label="Find an operation"
          placeholder="Find an operation"
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      </label>
      <nav aria-label="Contents" onClick={() => setUnfolded(false)}>
        {!search &&
          ["Authentication", "Headers", "Errors", "Schemas"].map((title) => (
            <a class="nav-item" href={`#${title.toLowerCase()}`}>
              {title}
            </a>
          ))}
        {found.length === 0 && (
          <p class="nav-item" role="status">
            No operation matches
          </p>
        )}
        {tags.map((tag) => {
          const own = found.filter((route) => route.tags.includes(tag));
          return (
            <>
              {own.length > 0 && <h2>{tag}</h2>}
              {own.map(({ operationId, method, summary }) => (
                <a class="nav-item" href={`#${operationId}`}>
                  <Method method={method} /> <span class="clip">{summary}</span>
                </a>
              ))}
            </>
          );
        })}
      </nav>
      <footer>
        <ThemePicker />
      </footer>
    </aside>
  );
}

render(<Page />, document.body);
