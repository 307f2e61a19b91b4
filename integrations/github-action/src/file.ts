import { readFile, stat } from "node:fs/promises";
import type { ChangeWritable, ReleaseWritable } from "@berth/client";
import { parseYAML } from "../../common/yaml";
import { imagesOf, type Inputs, runMessage } from "./inputs";

/** The server takes no larger request. */
const mostBytes = 4 << 20;

/** Returns the release that the inputs describe: that of `file`, or one that deploys `images`. */
export async function releaseOf(inputs: Inputs): Promise<ReleaseWritable> {
  const { command, file, images, environment, message } = inputs;
  if (Boolean(file) === Boolean(images)) throw new Error(`${command} needs either the input file or the input images`);
  const release: ReleaseWritable = file
    ? await readRelease(file)
    : { changes: [...imagesOf(inputs)].map(([app, image]) => ({ app, image })) };
  return {
    ...release,
    message: message || (release.message ?? runMessage()),
    changes: release.changes.map((change) => withFullNames(change, environment)),
  };
}

/** Spells out the short names that the CLI takes, so that one file serves both. */
function withFullNames(change: ChangeWritable, environment: string): ChangeWritable {
  const spellOut = (name: string) => name.replace(/^([^/]+)\/([^/]+)$/, "environments/$1/appServices/$2");
  const { app: given, promote } = change;
  if (!given.includes("/") && !environment) {
    throw new Error(`write the app ${given} as ENVIRONMENT/${given}, or set the input environment`);
  }
  const app = spellOut(given.includes("/") ? given : `${environment}/${given}`);
  const id = app.split("/").at(-1) ?? "";
  if (typeof promote !== "string") return { ...change, app };
  return { ...change, app, promote: spellOut(promote.includes("/") ? promote : `${promote}/${id}`) };
}

/** Only parses the file. The server checks what it says, and names any field that is wrong. */
async function readRelease(file: string): Promise<ReleaseWritable> {
  try {
    if ((await stat(file)).size > mostBytes) throw new Error("it is larger than 4 MiB");
    const text = new TextDecoder("utf-8", { fatal: true }).decode(await readFile(file));
    const release = parseYAML(text) as { changes?: ({ app?: unknown } | null)[] } | null;
    if (!Array.isArray(release?.changes) || !release.changes.every((change) => typeof change?.app === "string")) {
      throw new Error("it must hold one release, with a list of changes that each name an app");
    }
    return release as ReleaseWritable;
  } catch (cause) {
    throw new Error(`cannot read ${file}`, { cause });
  }
}
