import type { AppService } from "@berth/client";
import { Field } from "../../write/field";
import { AddButton, ItemFields, useItems } from "../../write/items";
import { EditDialog } from "./dialog";

const orNothing = (typed: string) => typed.trim() || undefined;

/** A port is given by its number or by its name. */
const portOf = (typed: string) => (/^\d+$/.test(typed.trim()) ? Number(typed) : orNothing(typed));

export function RoutesDialog({ app }: { app: AppService }) {
  const items = useItems(app.spec.routes);
  const routes = items.values.length > 0 ? items.values : undefined;
  return (
    <EditDialog app={app} what="routes" edit={{ value: (spec) => ({ ...spec, routes }) }}>
      <ItemFields noun="Route" path="routes" items={items}>
        {(route, change) => (
          <>
            <Field
              label="Host"
              name="host"
              required
              placeholder="shop.example.com"
              defaultValue={route.host}
              onInput={(host) => change({ host: host.trim() })}
            />
            <Field
              label="Path"
              name="path"
              placeholder="/"
              defaultValue={route.path}
              onInput={(path) => change({ path: orNothing(path) })}
            />
            <Field
              label="Port"
              name="port"
              placeholder="The first"
              defaultValue={route.port}
              onInput={(port) => change({ port: portOf(port) })}
            />
            <Field
              label="TLS secret"
              name="tlsSecret"
              defaultValue={route.tlsSecret}
              onInput={(secret) => change({ tlsSecret: orNothing(secret) })}
            />
          </>
        )}
      </ItemFields>
      <div class="row">
        <AddButton onClick={() => items.add({ host: "" })}>Add a route</AddButton>
      </div>
    </EditDialog>
  );
}
