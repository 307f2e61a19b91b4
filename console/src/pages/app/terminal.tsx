import { useState } from "preact/hooks";
import { pathOf } from "../../names";
import { runInTerminal } from "../../state/exec";
import { query } from "../../state/router";
import { Filter } from "../../ui/search";
import { Panel } from "../../ui/table";
import { nonce, Widget } from "../../ui/widget";
import { useInstances } from "./pods";
import type { TabProps } from "./tab";

export function Shell({ app }: TabProps) {
  const pods = (useInstances({ app }).value ?? []).filter(({ state }) => state === "RUNNING");
  const [program, setProgram] = useState("sh");
  // A session starts only by a press of the button, so that no link can run anything.
  const [sessions, setSessions] = useState(0);
  const [{ status, ended }, setStatus] = useState({
    status: "Not connected. Each session is recorded in the history.",
    ended: true,
  });

  async function mount(parent: HTMLElement) {
    const screen = (await import("../../widgets/terminal")).mountTerminal(parent, nonce);
    const hangUp = runInTerminal(screen.terminal, {
      ...pathOf(app),
      instance: query("instance") || undefined,
      command: program.trim().split(/\s+/),
      onStatus: (status, ended) => setStatus({ status, ended }),
    });
    screen.terminal.focus();
    return {
      destroy() {
        hangUp();
        screen.destroy();
      },
    };
  }

  return (
    <Panel
      title="Terminal"
      tools={
        <form
          class="row"
          onSubmit={(event) => {
            event.preventDefault();
            setStatus({ status: "Connecting", ended: false });
            setSessions(sessions + 1);
          }}
        >
          <Filter label="Pod" name="instance" none="Any pod" options={pods.map(({ name = "" }) => name)} />
          <input
            aria-label="Program"
            required
            size={10}
            value={program}
            onInput={(e) => setProgram(e.currentTarget.value)}
          />
          <button class="primary">{ended ? "Connect" : "Start afresh"}</button>
        </form>
      }
    >
      {sessions > 0 && <Widget key={sessions} name="terminal" mount={mount} />}
      <p class="toolbar pages muted">
        <span class="grow" role="status">
          {status}
        </span>
        {!ended && <span>Shift-Tab leaves the terminal.</span>}
      </p>
    </Panel>
  );
}
