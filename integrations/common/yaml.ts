import { parseDocument, visit } from "yaml";

/** Parses one YAML document, and refuses what a parser would only guess at. */
export function parseYAML(text: string): unknown {
  const document = parseDocument(text, { merge: true });
  // An unknown tag, such as !Ref, is only a warning, and its value would be sent as text.
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) throw fault;
  visit(document, {
    Scalar(_, { value, source = "" }) {
      if (typeof value === "number" && (/^[-+]?0\d/.test(source) || !Number.isFinite(value))) {
        throw new Error(`${source} is not a clear number; write it in decimal with no leading 0, or quote it`);
      }
    },
  });
  return document.toJS();
}
