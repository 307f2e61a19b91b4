import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

/** What becomes of a request, other than being passed on. */
type Fault =
  "drop the reply" | "cut the reply short" | "ask to retry" | "never answer" | "cut a long call" | "hold the reply";

/** Stands between a client and a real server, and misbehaves when told to. */
export class Relay {
  /** Every request so far, and when it came. */
  readonly seen: { request: IncomingMessage; time: number }[] = [];
  /** The faults of the next requests, in turn. */
  faults: Fault[] = [];
  /** The fault of every write, for as long as it is set. */
  writeFault: Fault | undefined;
  #down = false;
  readonly #server = createServer((incoming, outgoing) => this.#serve(incoming, outgoing));

  private constructor(private readonly target: string) {}

  static async start(target: string): Promise<Relay> {
    const relay = new Relay(target);
    await once(relay.#server.listen(0, "127.0.0.1"), "listening");
    return relay;
  }

  get url() {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Breaks every connection, and each new one until `up`. */
  down() {
    this.#down = true;
    this.#server.closeAllConnections();
  }

  up() {
    this.#down = false;
  }

  close() {
    this.down();
    this.#server.close();
  }

  #serve(incoming: IncomingMessage, outgoing: ServerResponse) {
    this.seen.push({ request: incoming, time: performance.now() });
    const fault = this.faults.shift() ?? (incoming.method === "GET" ? undefined : this.writeFault);
    if (this.#down) {
      outgoing.destroy();
    } else if (fault === "ask to retry") {
      outgoing.writeHead(503, { "Retry-After": "1" }).end("<h1>Try later</h1>");
    } else if (fault === "cut a long call") {
      setTimeout(() => outgoing.destroy(), 1200);
    } else if (fault !== "never answer") {
      this.#forward(incoming, outgoing, fault);
    }
  }

  #forward(incoming: IncomingMessage, outgoing: ServerResponse, fault?: Fault) {
    const { method, headers, url = "" } = incoming;
    const onward = request(this.target + url, { method, headers }, (reply) => {
      outgoing.writeHead(reply.statusCode ?? 0, reply.headers);
      if (fault === "drop the reply") outgoing.destroy();
      else if (fault === "cut the reply short") outgoing.write("{", () => outgoing.destroy());
      else if (fault !== "hold the reply") reply.pipe(outgoing);
    });
    onward.on("error", () => outgoing.destroy());
    outgoing.on("close", () => onward.destroy());
    incoming.pipe(onward);
  }
}
