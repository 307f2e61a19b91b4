import type { ReleaseWritable } from "@berth/client";
import { idOf, pageOf } from "../names";
import { navigate } from "../state/router";
import { berth } from "../state/session";
import type { Keyed } from "./attempt";

/** Makes a release, and goes to its page. */
export async function openRelease(body: ReleaseWritable, { "Idempotency-Key": key }: Keyed): Promise<string> {
  const release = await berth.createRelease({ body, headers: { "Idempotency-Key": key } });
  navigate(pageOf(release));
  const waits = release.state === "AWAITING_APPROVAL" ? " Nothing changes until it is approved." : "";
  return `Opened release ${idOf(release.name)}.${waits}`;
}
