import type { Terminal } from "@xterm/xterm";
import type { AppPath } from "../names";
import { currentToken } from "./session";

/** What the server says in a text message. Output comes in binary ones. */
interface News {
  started?: { instance: string; container: string };
  exitCode?: number;
  error?: { message: string };
}

interface Options extends AppPath {
  instance?: string;
  command: string[];
  /** Hears where the command runs, and then how it ended. */
  onStatus: (status: string, ended: boolean) => void;
}

/** Input is sent in pieces, as the server bounds the size of a message. */
const piece = 16 * 1024;

/** Runs a command in a container with a terminal, until it ends or the result is called. */
export function runInTerminal(terminal: Terminal, { onStatus, ...request }: Options): () => void {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/console/terminal`);
  socket.binaryType = "arraybuffer";
  const size = () => ({ size: { columns: terminal.cols, rows: terminal.rows } });
  const send = (message: string | Uint8Array<ArrayBuffer>) =>
    socket.readyState === WebSocket.OPEN && socket.send(message);
  let ending = "The connection was lost.";

  socket.onopen = () => {
    // A page cannot set a WebSocket's headers, and an address would put the token in proxies' logs.
    send(currentToken());
    send(JSON.stringify({ ...request, tty: true, stdin: true, input: size() }));
  };
  socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
    if (typeof data !== "string") {
      // Each write is confirmed, so that the server never runs far ahead of the screen.
      terminal.write(new Uint8Array(data), () => send(""));
      return;
    }
    const { started, exitCode, error } = JSON.parse(data) as News;
    if (started) onStatus(`Connected to ${started.container} in ${started.instance}.`, false);
    else if (error) ending = `The session ended: ${error.message}`;
    else if (exitCode !== undefined) ending = `The command exited with ${exitCode}.`;
  };
  socket.onclose = () => onStatus(ending, true);

  const listeners = [
    terminal.onResize(() => send(JSON.stringify({ input: size() }))),
    terminal.onData((typed) => {
      const bytes = new TextEncoder().encode(typed);
      for (let at = 0; at < bytes.length; at += piece) send(bytes.slice(at, at + piece));
    }),
  ];
  return () => {
    socket.onclose = socket.onmessage = null;
    socket.close();
    for (const listener of listeners) listener.dispose();
  };
}
