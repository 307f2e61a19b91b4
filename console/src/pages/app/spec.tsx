import type { AppService } from "@berth/client";
import { RedactedNotice, toYAML, YAMLLine } from "../../ui/yaml";

export function Spec({ app }: { app: AppService }) {
  return (
    <>
      {app.redacted && <RedactedNotice />}
      <section class="card flush">
        <header class="toolbar">
          <h2 class="grow">Revision {app.generation}</h2>
          <span class="muted">Exactly what was sent. Defaults are applied in the cluster.</span>
        </header>
        <table class="code" aria-label="Spec">
          <tbody>
            {toYAML(app)
              .trimEnd()
              .split("\n")
              .map((text, i) => (
                <tr>
                  <td class="number">{i + 1}</td>
                  <td>
                    <YAMLLine text={text} />
                  </td>
                </tr>
              ))}
          </tbody>
        </table>
      </section>
    </>
  );
}
