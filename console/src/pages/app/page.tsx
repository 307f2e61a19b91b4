import { type AppService, BerthError } from "@berth/client";
import { Actions } from "../../actions/actions";
import { type AppPath, nameOf } from "../../names";
import { apps, findEnvironment } from "../../state/fleet";
import { useLoad } from "../../state/load";
import { berth, canDeploy } from "../../state/session";
import { Badge, stateOf } from "../../ui/badge";
import { Heading } from "../../ui/heading";
import { Await } from "../../ui/notice";
import { Frozen } from "../environments";
import { NotFound } from "../not-found";
import { History } from "./history";
import { Overview } from "./overview";
import { Revisions } from "./revisions";
import { Spec } from "./spec";

interface Props {
  path: AppPath;
  tab?: string;
  revision?: string;
}

export function AppPage(props: Props) {
  const { path } = props;
  // A shared link need not wait until the whole fleet has arrived.
  const early = useLoad(async (signal) => (apps.peek() ? undefined : berth.getAppService({ path, signal })), []);
  const app = apps.value ? apps.value.get(nameOf(path)) : early.value;
  if (app) return <Details key={app.uid} app={app} {...props} />;
  if (apps.value || (early.error instanceof BerthError && early.error.reason === "NOT_FOUND"))
    return <NotFound what="app" />;
  return (
    <Await loaded={early} what="the app">
      {() => null}
    </Await>
  );
}

const tabs = { "": "Overview", spec: "Spec", revisions: "Revisions", history: "History" };

function Details({ app, path, tab = "", revision }: Props & { app: AppService }) {
  const environment = findEnvironment(path.environment);
  const writable = environment !== undefined && canDeploy(environment) && !app.deleteTime;
  if (!Object.hasOwn(tabs, tab)) return <NotFound what="page" />;
  return (
    <>
      <Heading
        title={path.appServiceId}
        trail={[
          ["Environments", "/environments"],
          [path.environment, `/environments/${path.environment}`],
        ]}
        badges={
          <span class="row" role="status" aria-label="State">
            <Badge state={stateOf(app)} />
            {app.paused && <span class="badge quiet">Paused</span>}
            <Frozen environment={environment} />
          </span>
        }
        detail={<span class="mono">{app.spec.image}</span>}
      >
        {writable && <Actions app={app} />}
      </Heading>
      <nav class="tabs" aria-label="App">
        {Object.entries(tabs).map(([id, label]) => (
          <a href={`/${nameOf(path)}${id && `/${id}`}`} aria-current={id === tab ? "page" : undefined}>
            {label}
          </a>
        ))}
      </nav>
      {tab === "" && <Overview app={app} />}
      {tab === "spec" && <Spec app={app} />}
      {tab === "revisions" && <Revisions app={app} chosen={Number(revision ?? app.generation)} writable={writable} />}
      {tab === "history" && <History app={app} />}
    </>
  );
}
