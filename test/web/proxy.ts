import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { expect } from "@playwright/test";

/** Starts Traefik in front of a server. It answers 504 for a call that the server takes a second to begin answering. */
export async function startProxy(target: string, configFile: string) {
  const routing = {
    routers: { berth: { rule: "PathPrefix(`/`)", service: "berth" } },
    services: { berth: { loadBalancer: { servers: [{ url: target }] } } },
  };
  await writeFile(configFile, JSON.stringify({ http: routing }));

  const free = createServer().listen(0, "127.0.0.1");
  await once(free, "listening");
  const address = `127.0.0.1:${(free.address() as AddressInfo).port}`;
  await once(free.close(), "close");

  const traefik = spawn(process.env.TRAEFIK ?? "traefik", [
    "--global.checkNewVersion=false",
    `--entryPoints.web.address=${address}`,
    `--providers.file.filename=${configFile}`,
    "--serversTransport.forwardingTimeouts.responseHeaderTimeout=1s",
  ]);
  const url = `http://${address}`;
  await expect(async () => expect((await fetch(url)).ok).toBe(true)).toPass();
  return { url, stop: () => traefik.kill("SIGKILL") };
}
