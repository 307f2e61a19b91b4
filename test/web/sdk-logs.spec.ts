import { Berth } from "@berth/client";
import { expect } from "@playwright/test";
import { test } from "./fixtures";
import { deploy, inDev } from "./stack";

test("the SDK's follow loses and repeats no line when its connection breaks", async ({ relay }) => {
  await deploy("followed", { spec: { image: "nginx:1.27", replicas: 1 } });
  const berth = new Berth({ url: relay.url });
  const path = inDev("followed");
  const texts = [];
  let retries = 0;
  for await (const line of berth.streamLogs({ path, query: { follow: true }, onRetry: () => retries++ })) {
    if (texts.push(line.text) === 2) {
      relay.down();
      setTimeout(() => relay.up(), 2500);
    }
    if (retries > 0 && texts.length > 6) break;
  }
  expect(texts[0]).toContain("starting up");
  expect(texts.slice(1)).toEqual(texts.slice(1).map((_, i) => `simulated line ${i + 1}`));

  const last = [];
  for await (const line of berth.streamLogs({ path, query: { tail: 2 } })) last.push(line);
  expect(last).toHaveLength(2);
});
