import { Berth, BerthError, type Caller, type Environment, type LoginOptions } from "@berth/client";
import { signal } from "@preact/signals";
import { callbackPath, finishSignIn } from "./oidc";
import { navigate } from "./router";

export type Session =
  | { state: "starting" }
  | { state: "broken"; error: unknown }
  | { state: "signed-out"; expired?: boolean; error?: unknown }
  | { state: "signed-in"; caller: Caller };

export const session = signal<Session>({ state: "starting" });
export const loginOptions = signal<LoginOptions>({});

const tokenKey = "berth.token";
let token = sessionStorage.getItem(tokenKey) ?? localStorage.getItem(tokenKey) ?? undefined;

export const berth = new Berth({
  url: location.origin,
  token: () => token,
  // Someone is waiting, and would rather hear of an outage.
  retryFor: 5000,
  async fetch(input, init) {
    const response = await fetch(input, init);
    if (response.status === 401 && session.value.state === "signed-in") signOut({ expired: true });
    return response;
  },
});

/** Finds out how the server signs people in, and takes up a session if there is one. */
export async function start() {
  try {
    loginOptions.value = await berth.getLoginOptions();
    if (location.pathname === callbackPath) await returnFromIssuer();
    else if (token || loginOptions.value.open) session.value = { state: "signed-in", caller: await berth.getCaller() };
    else session.value = { state: "signed-out" };
  } catch (error) {
    if (error instanceof BerthError && error.code === 401) signOut({ expired: true });
    else session.value = { state: "broken", error };
  }
}

async function returnFromIssuer() {
  const answer = new URL(location.href);
  // The address holds a code, which should not stay in the history.
  navigate("/", { replace: true });
  try {
    const { idToken, remember } = await finishSignIn(answer, (page) => navigate(page, { replace: true }));
    await signIn(idToken, remember);
  } catch (error) {
    session.value = { state: "signed-out", error };
  }
}

/** Starts a session with a token, if the server takes it. Unless remembered, it ends with the tab. */
export async function signIn(candidate: string, remember: boolean) {
  if (!/^[!-~]+$/.test(candidate)) throw new Error("That is not a token: one has no spaces or special characters.");
  const caller = await berth.getCaller({ auth: candidate });
  token = candidate;
  (remember ? localStorage : sessionStorage).setItem(tokenKey, candidate);
  session.value = { state: "signed-in", caller };
}

export function signOut({ expired = false } = {}) {
  // Another tab may have stored a newer token, which is not this one's to remove.
  for (const storage of [sessionStorage, localStorage]) {
    if (storage.getItem(tokenKey) === token) storage.removeItem(tokenKey);
  }
  token = undefined;
  session.value = { state: "signed-out", expired };
}

addEventListener("storage", ({ key, oldValue, newValue }) => {
  if (key === tokenKey && oldValue === token && newValue === null) signOut();
});

/** Whether to offer the caller writes in an environment. The server has the last word. */
export function canDeploy({ name, labels = {} }: Environment): boolean {
  const grants = session.value.state === "signed-in" ? (session.value.caller.grants ?? []) : [];
  return grants.some(
    ({ role, environment, selector }) =>
      (role === "deployer" || role === "admin") &&
      (selector
        ? Object.entries(selector).every(([key, value]) => labels[key] === value)
        : environment === "-" || name === `environments/${environment ?? ""}`),
  );
}
