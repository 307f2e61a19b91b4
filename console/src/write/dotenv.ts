/** One entry, comment or blank line. A value in quotes may span lines. */
const entry =
  /[ \t]*(?:(?:export[ \t]+)?([^\s=#]+)[ \t]*=(?:[ \t]*"((?:\\[^]|[^"\\])*)"|[ \t]*'([^']*)'|(?![ \t]*["'])(.*?)))?(?:(?:^|[ \t]+)#.*|[ \t]*)(?:\n|$(?![^]))/my;

const escapes: Record<string, string> = { n: "\n", r: "\r", t: "\t", '"': '"', "'": "'", "\\": "\\", $: "$" };

/**
 * Reads pasted lines of a .env file. The libraries for this skip a line that they cannot
 * read, and cut a value at its first "#", so that part of a password could go missing unseen.
 */
export function parseDotenv(pasted: string): [name: string, value: string][] {
  const text = pasted.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
  const found: [string, string][] = [];
  for (let at = 0; at < text.length; at = entry.lastIndex) {
    entry.lastIndex = at;
    const match = entry.exec(text);
    if (!match) {
      const line = text.slice(0, at).split("\n").length;
      throw new Error(`Line ${line} must have the form NAME=value, and close any quote that it opens.`);
    }
    const [, name, doubleQuoted, singleQuoted, bare = ""] = match;
    const unescaped = doubleQuoted?.replace(/\\(.)/g, (whole, letter: string) => escapes[letter] ?? whole);
    if (name) found.push([name, unescaped ?? singleQuoted ?? bare.trim()]);
  }
  return found;
}
