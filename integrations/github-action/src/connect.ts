import * as core from "@actions/core";
import { Berth } from "@berth/client";
import type { Inputs } from "./inputs";

const loopback = /^http:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(\/|$)/;

export function connect({ server, token, audience }: Inputs): Berth {
  if (!server.startsWith("https://") && !loopback.test(server)) {
    throw new Error(`server must start with https://, so that the token stays secret, and is ${server}`);
  }
  if (token) {
    core.setSecret(token);
  } else if (!process.env.ACTIONS_ID_TOKEN_REQUEST_URL) {
    throw new Error(
      "This job cannot get an ID token. Give it `permissions: {id-token: write}`, or set the input token. " +
        "GitHub gives none to a pull request from a fork.",
    );
  }
  return new Berth({ url: server, token: token || idTokens(audience) });
}

/** Returns a source of the job's ID token. One lasts only minutes, so it is replaced halfway through its life. */
function idTokens(audience: string): () => Promise<string> {
  let token = "";
  let stale = 0;
  return async () => {
    if (Date.now() >= stale) {
      token = await core.getIDToken(audience);
      const claims = Buffer.from(token.split(".")[1] ?? "", "base64url").toString();
      const { iat, exp } = JSON.parse(claims) as { iat: number; exp: number };
      stale = Date.now() + ((exp - iat) * 1000) / 2;
    }
    return token;
  };
}
