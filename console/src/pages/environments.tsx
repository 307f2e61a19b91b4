import type { Environment } from "@berth/client";
import { idOf } from "../names";
import { apps, appsByEnvironment, environments } from "../state/fleet";
import { lookOf, tally } from "../ui/badge";
import { Heading } from "../ui/heading";
import { Empty, Loading } from "../ui/notice";
import { count, sentenceCase } from "../words";

export function EnvironmentsPage() {
  const all = apps.value && environments.value;
  return (
    <>
      <Heading title="Environments" detail="Each is one namespace of one cluster." />
      {!all && <Loading />}
      {all?.length === 0 && (
        <section class="card">
          <NoEnvironments />
        </section>
      )}
      <div class="tiles">
        {all?.map((environment) => (
          <Tile key={environment.name} environment={environment} />
        ))}
      </div>
    </>
  );
}

export function NoEnvironments() {
  return (
    <Empty icon="layers" title="No environments to show">
      <p>Apps live in environments. An admin can create one, or give you a role in one.</p>
    </Empty>
  );
}

export const placeOf = ({ cluster, namespace = "" }: Environment) => `Namespace ${namespace} in cluster ${cluster}`;

export function Frozen({ environment }: { environment: Environment | undefined }) {
  const explanation = "Apps here can only be rolled back, scaled, paused and resumed";
  return environment?.policy?.frozen ? (
    <span class="badge busy" title={explanation}>
      Frozen
    </span>
  ) : null;
}

function Tile({ environment }: { environment: Environment }) {
  const id = idOf(environment.name);
  const own = appsByEnvironment.value.get(id) ?? [];
  const states = tally(own);
  return (
    <a class="card tile" href={`/environments/${id}`}>
      <div class="row">
        <h2 class="grow clip">{id}</h2>
        <Frozen environment={environment} />
        <span class="muted">{count(own.length, "app")}</span>
      </div>
      <p class="muted">{placeOf(environment)}</p>
      <div class="bar">
        {states.map(([state, n]) => (
          <span class={lookOf(state)[0]} style={{ flexGrow: n }} />
        ))}
      </div>
      <ul class="legend">
        {states.map(([state, n]) => (
          <li>
            <span class={`dot ${lookOf(state)[0]}`} /> {n.toLocaleString("en")} {sentenceCase(state).toLowerCase()}
          </li>
        ))}
      </ul>
    </a>
  );
}
