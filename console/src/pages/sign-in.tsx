import { useState } from "preact/hooks";
import { beginSignIn } from "../state/oidc";
import { loginOptions, signIn } from "../state/session";
import { Brand } from "../ui/icon";
import { ErrorNotice, Notice } from "../ui/notice";

export function SignIn({ expired, failure }: { expired?: boolean; failure: unknown }) {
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
        {error === undefined && expired && (
          <Notice tone="warn" icon="clock" title="Your session has ended">
            <p>Sign in again to go on where you were.</p>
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
