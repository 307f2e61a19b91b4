import type { Grant, Holder } from "@berth/client";
import { useState } from "preact/hooks";
import { NewTokenDialog, RevokeTokenDialog } from "../../actions/tokens";
import { idOf } from "../../names";
import { isAdmin, isAdminSomewhere, isGlobalAdmin } from "../../state/access";
import { environments, findEnvironment } from "../../state/fleet";
import { collect, useLoad } from "../../state/load";
import { query } from "../../state/router";
import { berth } from "../../state/session";
import { labelTags } from "../../ui/facts";
import { Heading } from "../../ui/heading";
import { Await, More } from "../../ui/notice";
import { Filter } from "../../ui/search";
import { Panel, Table } from "../../ui/table";
import { Time } from "../../ui/time";
import { Action } from "../../write/action";

const pageSize = 200;

function describe({ role, environment, selector, cluster }: Grant): string {
  if (cluster) return `${role} of cluster ${cluster}`;
  if (selector) return `${role} where ${labelTags(selector).join(", ")}`;
  return `${role} in ${environment === "-" ? "all environments" : (environment ?? "")}`;
}

const isToken = ({ name = "" }: Holder) => name.startsWith("tokens/");

const mayRevoke = ({ grants = [] }: Holder) =>
  isGlobalAdmin() ||
  grants.every(({ environment = "", selector }) =>
    selector ? isAdminSomewhere() : isAdmin(findEnvironment(environment)),
  );

export function TokensPage() {
  const [limit, setLimit] = useState(pageSize);
  const environment = query("environment") || undefined;
  const holders = useLoad(
    (signal) =>
      collect(limit, async (paging) => {
        const page = await berth.listGrants({ query: { ...paging, environment }, signal });
        return [page.holders, page.nextPageToken];
      }),
    [limit, environment],
  );
  const ids = environments.value?.map(({ name }) => idOf(name)) ?? [];
  return (
    <>
      <Heading
        title="Tokens"
        detail="Tokens that Berth has issued, and the rules for people who sign in through an issuer."
      >
        {isAdminSomewhere() && (
          <Action icon="plus" primary dialog={<NewTokenDialog />}>
            New token
          </Action>
        )}
      </Heading>
      <Panel
        title="Who holds which grants"
        tools={<Filter label="Environment" name="environment" none="All environments" options={ids} />}
      >
        <Await loaded={holders} what="the grants">
          {(all) => (
            <>
              <Table
                label="Holders"
                rows={all}
                empty="Nobody holds a grant here."
                columns={{
                  Holder: ({ displayName, name }) => (
                    <>
                      <strong>{displayName}</strong> <p class="fine mono">{name}</p>
                    </>
                  ),
                  Grants: ({ grants }) => grants?.map((grant) => <p>{describe(grant)}</p>),
                  "Issued by": ({ creator }) => creator,
                  "Last used": (holder) =>
                    holder.lastUseTime ? <Time at={holder.lastUseTime} /> : isToken(holder) && "Never",
                  Expires: (holder) =>
                    holder.expireTime ? <Time at={holder.expireTime} exact /> : isToken(holder) && "Never",
                  Actions: (holder) =>
                    isToken(holder) &&
                    mayRevoke(holder) && (
                      <Action of={holder.displayName} dialog={<RevokeTokenDialog holder={holder} />}>
                        Revoke
                      </Action>
                    ),
                }}
              />
              {all.length >= limit && <More onClick={() => setLimit(limit + pageSize)}>Show more</More>}
            </>
          )}
        </Await>
      </Panel>
    </>
  );
}
