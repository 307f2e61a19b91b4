import { readdir, readFile } from "node:fs/promises";
import { relative } from "node:path";
import { fileURLToPath } from "node:url";

// The SDK's runtime is copied out of its generator.
const generator = relative(".", fileURLToPath(new URL("../node_modules/@hey-api/openapi-ts", import.meta.url)));

/** Returns the licences of the SDK's runtime, and of the packages that a bundle's input files belong to. */
export async function notices(inputs) {
  const packages = new Set([generator]);
  for (const input of inputs) {
    const folder = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0];
    if (folder) packages.add(folder);
  }
  return (await Promise.all([...packages].sort().map(notice))).join(`\n${"-".repeat(80)}\n\n`);
}

async function notice(folder) {
  const { name, version } = JSON.parse(await readFile(`${folder}/package.json`, "utf8"));
  const license = (await readdir(folder)).find((file) => /^licen[cs]e/i.test(file));
  if (!license) throw new Error(`${name} has no licence file`);
  return `${name} ${version}\n\n${(await readFile(`${folder}/${license}`, "utf8")).trim()}\n`;
}
