import { discoveryApiRef, fetchApiRef, useApi } from "@backstage/core-plugin-api";
import { ResponseError } from "@backstage/errors";
import { useEffect, useState } from "react";
import type { Card } from "../../card";

const refreshEvery = 10_000;

/** Keeps an entity's card up to date. After a failure it has only the error, so that no old state passes for current. */
export function useCard(entityPath: string): { card?: Card; error?: Error } {
  const discovery = useApi(discoveryApiRef);
  const backend = useApi(fetchApiRef);
  const [state, setState] = useState<{ card?: Card; error?: Error }>({});

  useEffect(() => {
    const gone = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const load = async () => {
      const response = await backend.fetch(`${await discovery.getBaseUrl("berth")}/entities/${entityPath}`);
      if (!response.ok) throw await ResponseError.fromResponse(response);
      return { card: (await response.json()) as Card };
    };
    const refresh = async () => {
      const next = await load().catch((error: unknown) => ({ error: error as Error }));
      if (gone.signal.aborted) return;
      setState(next);
      timer = setTimeout(() => void refresh(), refreshEvery);
    };
    void refresh();
    return () => {
      gone.abort();
      clearTimeout(timer);
    };
  }, [discovery, backend, entityPath]);

  return state;
}
