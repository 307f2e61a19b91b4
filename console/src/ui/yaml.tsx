import type { AppServiceSpec } from "@berth/client";
import { stringify } from "yaml";
import { Notice } from "./notice";

const hidden = "‹hidden›";

/** Text that YAML 1.1 would read as something else, such as `no`, is put in quotes. */
const style = { compat: "yaml-1.1", lineWidth: 0 };

export const yamlOf = (value: object) => stringify(value, style);

/** Writes a spec as YAML. In a redacted one, it marks where values were left out. */
export function toYAML({ spec, redacted }: { spec?: AppServiceSpec; redacted?: boolean }): string {
  const mark = (key: unknown, value: unknown) => {
    if (!redacted || !Array.isArray(value)) return value;
    const entries = value as object[];
    if (key === "env") return entries.map((entry) => ("valueFrom" in entry ? entry : { ...entry, value: hidden }));
    return key === "files" ? entries.map((entry) => ({ ...entry, content: hidden })) : entries;
  };
  return spec ? stringify(spec, mark, style) : "";
}

export function YAMLLine({ text }: { text: string }) {
  const [, indent, key, value] = /^([ -]*)([\w./-]+:)( .*|)$/.exec(text) ?? [];
  if (!key) return <>{text}</>;
  return (
    <>
      {indent}
      <span class="key">{key}</span>
      {value === ` ${hidden}` ? <span class="redacted">{value}</span> : value}
    </>
  );
}

export function RedactedNotice() {
  return (
    <Notice tone="quiet" icon="hidden" title="Some values are hidden from viewers">
      <p>
        Variable values, commands, arguments, header values, file contents and any pod patch are left out, and so are
        changes to them.
      </p>
    </Notice>
  );
}

export function YAMLText({ label, text }: { label: string; text: string }) {
  return (
    <table class="code" aria-label={label}>
      <tbody>
        {text
          .trimEnd()
          .split("\n")
          .map((line, i) => (
            <tr>
              <td class="number">{i + 1}</td>
              <td>
                <YAMLLine text={line} />
              </td>
            </tr>
          ))}
      </tbody>
    </table>
  );
}
