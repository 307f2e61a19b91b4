import { useState } from "preact/hooks";
import { beginSignIn } from "../state/oidc";
import { type Ending, loginOptions, signIn } from "../state/session";
import { Brand } from "../ui/icon";
import { ErrorNotice, Notice } from "../ui/notice";

const endings: Record<Ending, [title: string, advice: string]> = {
  expired: ["Your session has expired", "Sign in again to go on where you were."],
  revoked: ["Your token is no longer valid", "It was revoked, or this server does not know it. Sign in with another."],
  "signed out": ["You have signed out", "This tab has forgotten your token."],
  "signed out elsewhere": ["You signed out in another tab", "Sign in again to go on where you were."],
};

export function SignIn({ ending, failure }: { ending?: Ending; failure: unknown }) {
  const { issuers = [] } = loginOptions.value;
  const [token, setToken] = useState("");
  const [remember, setRemember] = useState(false);
  const [error, setError] = useState(failure);
  const attempt = (signingIn: Promise<void>) => {
    setError(undefined);
    signingIn.catch(setError);
  };
  return (
    <main class="gate">
      <Brand href="/" />
      <form
        class="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          attempt(signIn(token.trim(), remember));
        }}
      >
        <h1>Sign in</h1>
        {error !== undefined && <ErrorNotice title="Could not sign in" error={error} />}
        {error === undefined && ending && (
          <Notice tone={ending === "signed out" ? "quiet" : "warn"} icon="out" title={endings[ending][0]}>
            <p>{endings[ending][1]}</p>
          </Notice>
        )}
        {issuers.map((issuer) => (
          <button type="button" class="primary" onClick={() => attempt(beginSignIn(issuer, remember))}>
            Continue with {issuer.name}
          </button>
        ))}
        {issuers.length > 0 && <p class="divider">or</p>}
        <label class="field">
          Token
          <input
            type="password"
            required
            autocomplete="off"
            value={token}
            onInput={(event) => setToken(event.currentTarget.value)}
          />
        </label>
        <button class={issuers.length > 0 ? "" : "primary"}>Sign in with a token</button>
        <label class="row muted">
          <input type="checkbox" checked={remember} onChange={() => setRemember(!remember)} />
          Stay signed in on this browser
        </label>
      </form>
      <a class="fine" href="/docs" target="_blank">
        API reference
      </a>
    </main>
  );
}
