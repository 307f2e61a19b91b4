import { Berth, BerthError, type Caller, type LoginOptions } from "@berth/client";
import { computed, signal } from "@preact/signals";
import { callbackPath, finishSignIn } from "./oidc";
import { navigate } from "./router";

/** Why a session is over. */
export type Ending = "expired" | "revoked" | "signed out" | "signed out elsewhere";

export type Session =
  | { state: "starting" }
  | { state: "broken"; error: unknown }
  | { state: "signed-out"; ending?: Ending; error?: unknown }
  | { state: "signed-in"; caller: Caller };

export const session = signal<Session>({ state: "starting" });
export const caller = computed((): Caller => (session.value.state === "signed-in" ? session.value.caller : {}));
export const loginOptions = signal<LoginOptions>({});

const tokenKey = "berth.token";
/** A tab that has signed out stores an empty token, so that a reload does not take up the one that the browser remembers. */
let token = sessionStorage.getItem(tokenKey) ?? localStorage.getItem(tokenKey) ?? "";

export const currentToken = () => token;

export const berth = new Berth({
  url: location.origin,
  token: currentToken,
  // Someone is waiting, and would rather hear of an outage.
  retryFor: 5000,
  answerWithin: 20_000,
  async fetch(input, init) {
    const response = await fetch(input, init);
    if (response.status === 401 && session.value.state === "signed-in") endSession(await response.clone().text());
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
    if (error instanceof BerthError && error.code === 401) endSession(error.message);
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
  sessionStorage.removeItem(tokenKey);
  (remember ? localStorage : sessionStorage).setItem(tokenKey, candidate);
  session.value = { state: "signed-in", caller };
}

export function signOut(ending: Ending) {
  // Another tab may have stored a newer token, which is not this one's to remove.
  if (localStorage.getItem(tokenKey) === token) localStorage.removeItem(tokenKey);
  sessionStorage.setItem(tokenKey, (token = ""));
  session.value = { state: "signed-out", ending };
}

/** Ends a session whose token the server has refused, with the given explanation. */
export const endSession = (refusal: string) => signOut(refusal.includes("expired") ? "expired" : "revoked");

addEventListener("storage", ({ key, oldValue, newValue }) => {
  if (key === tokenKey && oldValue === token && newValue === null) signOut("signed out elsewhere");
});
