import type { HttpAuthService } from "@backstage/backend-plugin-api";
import { InputError, NotFoundError, ServiceUnavailableError } from "@backstage/errors";
import type { CatalogService } from "@backstage/plugin-catalog-node";
import { type AppService, BerthError, ConnectionError } from "@berth/client";
import { type Request, Router } from "express";
import { appAnnotation, type Card, environmentsAnnotation, type ShownApp } from "../../card";
import { type Connection, shown } from "./connection";

const mostApps = 100;
const idForm = /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/;

export function createRouter(berth: Connection, httpAuth: HttpAuthService, catalog: CatalogService): Router {
  async function cardFor(request: Request<Record<"kind" | "namespace" | "name", string>>): Promise<Card> {
    // The browser names an entity and not an app, so that the catalog's permissions decide who sees what.
    const entity = await catalog.getEntityByRef(request.params, { credentials: await httpAuth.credentials(request) });
    const annotations = entity?.metadata.annotations ?? {};
    const app = annotations[appAnnotation];
    if (!app) throw new NotFoundError(`There is no such entity with the annotation ${appAnnotation}`);
    const environments = annotations[environmentsAnnotation]?.split(",").map((id) => id.trim());
    checkIDs(appAnnotation, [app]);
    checkIDs(environmentsAnnotation, environments ?? []);

    const apps: ShownApp[] = [];
    for await (const found of appsWithID(berth, app)) {
      const row = rowOf(berth, found);
      if (environments && !environments.includes(row.environment)) continue;
      if (apps.length === mostApps) return { apps, more: true };
      apps.push(row);
    }
    return { apps, more: false };
  }

  return Router().get("/entities/:kind/:namespace/:name", (request, response, next) => {
    cardFor(request).then(
      (card) => response.json(card),
      // Berth's own status is not passed on: a 401 would tell the browser that the user's sign-in has ended.
      (error: unknown) =>
        next(
          error instanceof BerthError || error instanceof ConnectionError
            ? new ServiceUnavailableError(`Backstage could not read from Berth: ${error.message}`)
            : error,
        ),
    );
  });
}

/** An annotation goes into a filter, where a quote or a star would match other apps. */
function checkIDs(annotation: string, ids: string[]) {
  const wrong = ids.find((id) => !idForm.test(id));
  if (wrong === undefined) return;
  throw new InputError(`The annotation ${annotation} has ${JSON.stringify(wrong)}, which is not an id such as "web"`);
}

async function* appsWithID({ viewer }: Connection, id: string): AsyncGenerator<AppService> {
  let pageToken: string | undefined;
  do {
    const query = { filter: `id = "${id}"`, pageSize: mostApps + 1, pageToken };
    const page = await viewer.listAppServices({ path: { environment: "-" }, query });
    yield* page.appServices ?? [];
    pageToken = page.nextPageToken;
  } while (pageToken);
}

function rowOf({ pageOf }: Connection, app: AppService): ShownApp {
  const { name = "", spec, status } = app;
  return {
    environment: name.split("/")[1] ?? "",
    state: status?.state ?? "UNKNOWN",
    image: spec.image,
    problems: (status?.problems ?? []).map((problem) => shown(problem, app)),
    addresses: status?.addresses ?? [],
    page: pageOf(name),
  };
}
