import { diffWordsWithSpace, structuredPatch, type StructuredPatchHunk } from "diff";
import { useMemo } from "preact/hooks";
import { YAMLLine } from "./yaml";

interface Line {
  sign: string;
  text: string;
  before?: number;
  after?: number;
  /** The line that this one replaces, or is replaced by. */
  partner?: string;
}

function linesOf({ lines, oldStart, newStart }: StructuredPatchHunk): Line[] {
  const numbered = lines.map((line): Line => {
    const sign = line.charAt(0);
    return {
      sign,
      text: line.slice(1),
      before: sign === "+" ? undefined : oldStart++,
      after: sign === "-" ? undefined : newStart++,
    };
  });
  const keyOf = ({ text }: Line) => text.split(":")[0];
  let removed: Line[] = [];
  for (const line of numbered) {
    if (line.sign === " ") removed = [];
    if (line.sign === "-") removed.push(line);
    const partner = line.sign === "+" && removed.find((old) => old.partner === undefined && keyOf(old) === keyOf(line));
    if (partner) [line.partner, partner.partner] = [partner.text, line.text];
  }
  return numbered;
}

/** The longest line whose changed words are picked out. */
const longestMarked = 500;

function Text({ line: { text, partner } }: { line: Line }) {
  if (partner === undefined || text.length + partner.length > 2 * longestMarked) return <YAMLLine text={text} />;
  return diffWordsWithSpace(partner, text).map(
    ({ added, removed, value }) => !removed && (added ? <mark>{value}</mark> : value),
  );
}

const kinds: Record<string, string> = { "+": "added", "-": "removed" };

/** Shows how one YAML text differs from another. */
export function Diff({ before, after }: { before: string; after: string }) {
  const patch = useMemo(
    () => structuredPatch("", "", before, after, "", "", { context: 4, timeout: 1000 }),
    [before, after],
  );
  if (!patch) return <p class="code-note">The two differ too much to compare here.</p>;
  if (patch.hunks.length === 0) return <p class="code-note">No visible change.</p>;
  return (
    <table class="code" aria-label="Changes to the spec">
      {patch.hunks.map((hunk) => (
        <tbody>
          {linesOf(hunk).map((line) => (
            <tr class={kinds[line.sign]}>
              <td class="number">{line.before}</td>
              <td class="number">{line.after}</td>
              <td class="sign">{line.sign}</td>
              <td>
                <Text line={line} />
              </td>
            </tr>
          ))}
        </tbody>
      ))}
    </table>
  );
}
