import type { Problem } from "@berth/client";
import { sentenceCase } from "../words";
import type { Tone } from "./badge";
import { Icon } from "./icon";

export function Problems({ problems = [], tone }: { problems: Problem[] | undefined; tone: Tone }) {
  return problems.map(({ reason = "PROBLEM", message, hint, container, logTail }) => (
    <article class={`problem ${tone}`}>
      <header class="row">
        <Icon name="warning" />
        <strong>{sentenceCase(reason)}</strong>
        {container && <span class="muted">in container {container}</span>}
        <code class="reason">{reason}</code>
      </header>
      {message && <pre>{message}</pre>}
      {logTail && (
        <pre role="log" aria-label="Last output" tabIndex={0}>
          {logTail}
        </pre>
      )}
      {hint && (
        <p>
          <strong>What to do.</strong> {hint}
        </p>
      )}
    </article>
  ));
}
