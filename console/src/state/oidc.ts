import type { LoginIssuer } from "@berth/client";
import * as oauth from "oauth4webapi";

export const callbackPath = "/login/callback";
const redirectUri = location.origin + callbackPath;
const attemptKey = "berth.signIn";
/** How long an issuer has to answer, in milliseconds. */
const patience = 10_000;

/** What the tab keeps while it is away at the issuer. */
interface Attempt {
  server: oauth.AuthorizationServer;
  client: oauth.Client;
  /** Google wants one even from a page, where it is no secret. */
  clientSecret?: string;
  verifier: string;
  state: string;
  nonce: string;
  page: string;
  remember: boolean;
}

// The server lists an issuer without TLS only if it is on loopback.
const transport = (issuer: string) => ({
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- marked so only to stand out
  [oauth.allowInsecureRequests]: issuer.startsWith("http:"),
  signal: AbortSignal.timeout(patience),
});

/** Leaves out the scopes that the issuer does not list, since many refuse a scope that they do not know. */
function scopesFor({ scopes = [], preferredScopes = [] }: LoginIssuer, supported: string[] = []): string[] {
  const chosen =
    preferredScopes.length > 0 && supported.length > 0
      ? preferredScopes.filter((scope) => scope === "openid" || supported.includes(scope))
      : scopes;
  // A refresh token would outlive the session, and a page has nowhere safe to keep one.
  return chosen.filter((scope) => scope !== "offline_access");
}

/** Leaves for the issuer's page, by the authorization code flow with PKCE. */
export async function beginSignIn(issuer: LoginIssuer, remember: boolean) {
  const { url = "", clientId = "", clientSecret } = issuer;
  if (!isSecureContext) throw new Error("Signing in with an issuer needs the console to be served over HTTPS.");
  const discovery = await oauth.discoveryRequest(new URL(url), transport(url)).catch((cause: unknown) => {
    throw new Error(`${url} did not answer, or does not allow requests from ${location.origin}.`, { cause });
  });
  const attempt: Attempt = {
    server: await oauth.processDiscoveryResponse(new URL(url), discovery),
    client: { client_id: clientId },
    clientSecret,
    verifier: oauth.generateRandomCodeVerifier(),
    state: oauth.generateRandomState(),
    nonce: oauth.generateRandomNonce(),
    page: location.href,
    remember,
  };
  const target = new URL(attempt.server.authorization_endpoint ?? "");
  const parameters = {
    response_type: "code",
    client_id: clientId,
    redirect_uri: redirectUri,
    scope: scopesFor(issuer, attempt.server.scopes_supported).join(" "),
    state: attempt.state,
    nonce: attempt.nonce,
    code_challenge: await oauth.calculatePKCECodeChallenge(attempt.verifier),
    code_challenge_method: "S256",
  };
  for (const [name, value] of Object.entries(parameters)) target.searchParams.set(name, value);
  sessionStorage.setItem(attemptKey, JSON.stringify(attempt));
  location.assign(target);
}

/** Trades the issuer's answer for an ID token. Whether that works or not, it names the page that the person came from. */
export async function finishSignIn(answer: URL, returnTo: (page: string) => void) {
  const stored = sessionStorage.getItem(attemptKey);
  sessionStorage.removeItem(attemptKey);
  if (!stored) throw new Error("This sign-in was not started in this tab. Start it again.");
  const { server, client, clientSecret, verifier, state, nonce, page, remember } = JSON.parse(stored) as Attempt;
  returnTo(page);
  try {
    const code = oauth.validateAuthResponse(server, client, answer, state);
    const response = await oauth.authorizationCodeGrantRequest(
      server,
      client,
      clientSecret ? oauth.ClientSecretPost(clientSecret) : oauth.None(),
      code,
      redirectUri,
      verifier,
      transport(server.issuer),
    );
    const tokens = await oauth.processAuthorizationCodeResponse(server, client, response, { expectedNonce: nonce });
    return { idToken: tokens.id_token ?? "", remember };
  } catch (cause) {
    if (cause instanceof DOMException) throw new Error(`${server.issuer} did not answer.`, { cause });
    if (!(cause instanceof oauth.AuthorizationResponseError || cause instanceof oauth.ResponseBodyError)) throw cause;
    throw new Error(`The issuer refused: ${cause.error_description ?? cause.error}`, { cause });
  }
}
