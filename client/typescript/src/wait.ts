import { BerthError } from "./errors.js";
import type { AppService } from "./generated/types.gen.js";

const suffix = ":wait";
const appWait = /\/appServices\/[^/]+:wait$/;
const defaultTimeout = "60s";
const unitSeconds: Record<string, number> = { h: 3600, m: 60, s: 1, ms: 1e-3, us: 1e-6, µs: 1e-6, ns: 1e-9 };

export const isWait = (request: Request) => new URL(request.url).pathname.endsWith(suffix);

/** Returns a fetch whose waits first settle which app and generation they mean, so that a retry cannot end on a later write. */
export function pinningWaits(send: typeof fetch): typeof fetch {
  return async (input, init) => {
    const request = new Request(input, init);
    const url = new URL(request.url);
    const open = (["uid", "generation"] as const).filter((name) =>
      ["", "0"].includes(url.searchParams.get(name) ?? ""),
    );
    if (!appWait.test(url.pathname) || open.length === 0) return send(request);
    try {
      const response = await send(new Request(url.origin + url.pathname.slice(0, -suffix.length), request));
      const app = (await response.json()) as AppService;
      for (const name of open) url.searchParams.set(name, String(app[name]));
    } catch (cause) {
      // The wait itself knows what it means that the app is gone.
      if (!(cause instanceof BerthError && cause.code === 404)) throw cause;
    }
    return send(new Request(url, request));
  };
}

/** Returns how much of a wait's timeout is left after some time. Both are in milliseconds. */
export function timeLeft(wait: Request, elapsed: number): number {
  const parts = [...(new URL(wait.url).searchParams.get("timeout") ?? defaultTimeout).matchAll(/([\d.]+)([^\d.]+)/g)];
  const seconds = parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (unitSeconds[unit] ?? 0), 0);
  return Math.max(0, seconds * 1000 - elapsed);
}

/** Returns a wait with another timeout, in milliseconds. */
export function withTimeout(wait: Request, timeout: number): Request {
  const url = new URL(wait.url);
  url.searchParams.set("timeout", `${(timeout / 1000).toFixed(3)}s`);
  return new Request(url, wait);
}
