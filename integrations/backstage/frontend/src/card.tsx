import {
  InfoCard,
  Link,
  Progress,
  StatusAborted,
  StatusError,
  StatusOK,
  StatusPending,
  StatusRunning,
  StatusWarning,
  Table,
  type TableColumn,
  WarningPanel,
} from "@backstage/core-components";
import { ResponseError } from "@backstage/errors";
import { isURL } from "../../../common/rollout";
import { type Card, environmentsAnnotation, type ShownApp } from "../../card";
import { useCard } from "./useCard";

const statuses: Partial<Record<string, typeof StatusOK>> = {
  READY: StatusOK,
  PENDING: StatusPending,
  PROGRESSING: StatusRunning,
  DEGRADED: StatusWarning,
  FAILED: StatusError,
};

const columns: TableColumn<ShownApp>[] = [
  { title: "Environment", width: "20%", render: ({ environment, page }) => <Link to={page}>{environment}</Link> },
  { title: "State", width: "35%", render: (app) => <State {...app} /> },
  { title: "Image", width: "20%", field: "image" },
  { title: "Address", width: "25%", render: (app) => <Addresses {...app} /> },
];

export function BerthCard({ entityPath }: { entityPath: string }) {
  const { card, error } = useCard(entityPath);
  const cause = error instanceof ResponseError ? error.cause : error;
  return (
    <InfoCard title="Berth" noPadding={Boolean(card?.apps.length)}>
      {cause && (
        <WarningPanel severity="error" title="The apps cannot be shown" message={cause.message} defaultExpanded />
      )}
      {card && <Apps {...card} />}
      {!card && !cause && <Progress />}
    </InfoCard>
  );
}

function Apps({ apps, more }: Card) {
  if (apps.length === 0) return <p>No environment that Backstage may read has this app.</p>;
  const options = { paging: false, toolbar: false, sorting: false, draggable: false, padding: "dense" } as const;
  return (
    <>
      <Table columns={columns} data={apps} options={options} style={{ boxShadow: "none" }} />
      {more && <p style={{ margin: 16 }}>There are more. Choose some with the annotation {environmentsAnnotation}.</p>}
    </>
  );
}

function State({ state, problems }: ShownApp) {
  const Status = statuses[state] ?? StatusAborted;
  return (
    <>
      <Status>{state}</Status>
      {problems.map(({ reason, message, hint }, index) => (
        <p key={index} style={{ margin: "4px 0" }}>
          <strong>{reason}</strong> {message} {hint}
        </p>
      ))}
    </>
  );
}

function Addresses({ addresses }: ShownApp) {
  const urls = addresses.filter(isURL);
  // An address inside the cluster matters only for an app that has no other.
  if (urls.length === 0) return <>{addresses[0]}</>;
  return urls.map((url) => (
    <div key={url}>
      <Link to={url}>{url}</Link>
    </div>
  ));
}
