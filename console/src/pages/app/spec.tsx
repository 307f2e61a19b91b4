import type { AppService } from "@berth/client";
import { RareActions } from "../../actions/actions";
import { SpecDialog } from "../../actions/edit/dialog";
import { ResourcesDialog } from "../../actions/edit/resources";
import { RoutesDialog } from "../../actions/edit/routes";
import { VariablesDialog } from "../../actions/edit/variables";
import { canChange, canDeploy } from "../../state/access";
import { Panel } from "../../ui/table";
import { RedactedNotice, YAMLText, toYAML } from "../../ui/yaml";
import { Action } from "../../write/action";
import type { TabProps } from "./tab";

export function Spec({ app, environment }: TabProps) {
  const writable = !app.deleteTime && !app.redacted;
  return (
    <>
      {app.redacted && <RedactedNotice />}
      <Panel
        title={`Revision ${app.generation ?? 0}`}
        tools={writable && canChange(environment) && <Edits app={app} />}
      >
        <YAMLText label="Spec" text={toYAML(app)} />
      </Panel>
      <p class="muted">This is exactly what was sent. Defaults are applied in the cluster.</p>
      {writable && canDeploy(environment) && <RareActions app={app} environment={environment} />}
    </>
  );
}

function Edits({ app }: { app: AppService }) {
  return (
    <>
      <Action dialog={<VariablesDialog app={app} />}>Edit variables</Action>
      <Action dialog={<RoutesDialog app={app} />}>Edit routes</Action>
      <Action dialog={<ResourcesDialog app={app} />}>Edit resources</Action>
      <Action icon="edit" dialog={<SpecDialog app={app} />}>
        Edit the spec
      </Action>
    </>
  );
}
