import type { Environment } from "@berth/client";
import {
  DeleteEnvironmentDialog,
  EditEnvironmentDialog,
  FreezeDialog,
  settingsOf,
  UnfreezeDialog,
} from "../../actions/environments";
import { canDeploy, isAdmin, isGlobalAdmin } from "../../state/access";
import { Panel, Table } from "../../ui/table";
import { YAMLText } from "../../ui/yaml";
import { Action } from "../../write/action";
import type { TabProps } from "./tab";

export function Settings({ environment }: TabProps) {
  const edit = isGlobalAdmin() && (
    <Action icon="edit" dialog={<EditEnvironmentDialog environment={environment} />}>
      Edit
    </Action>
  );
  return (
    <>
      <Quota environment={environment} />
      <Panel title="Labels, routing and policy" tools={edit}>
        <YAMLText label="Settings" text={settingsOf(environment)} />
      </Panel>
      <div class="row">
        {isAdmin(environment) &&
          (environment.policy?.frozen ? (
            <Action icon="play" dialog={<UnfreezeDialog environment={environment} />}>
              Unfreeze
            </Action>
          ) : (
            <Action icon="pause" dialog={<FreezeDialog environment={environment} />}>
              Freeze
            </Action>
          ))}
        {(isGlobalAdmin() || (environment.preview && canDeploy(environment))) && (
          <Action icon="trash" dialog={<DeleteEnvironmentDialog environment={environment} />}>
            Delete
          </Action>
        )}
      </div>
    </>
  );
}

const resources = [
  { id: "cpu", title: "CPU" },
  { id: "memory", title: "Memory" },
  { id: "storage", title: "Storage" },
] as const;

function Quota({ environment: { usage, policy } }: { environment: Environment }) {
  return (
    <Panel title="Quota">
      <Table
        label="Quota"
        rows={[...resources]}
        empty=""
        columns={{
          Resource: ({ title }) => title,
          "Requested at the largest scale": ({ id }) => usage?.[id] ?? "0",
          Limit: ({ id }) => policy?.quota?.[id] ?? "None",
        }}
      />
    </Panel>
  );
}
