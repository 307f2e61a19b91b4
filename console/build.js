// Bundles the console and the API reference into the folder that berthd embeds.
import { cp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const outdir = "../server/internal/console/dist";

await rm(outdir, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { console: "src/main.tsx", reference: "src/reference/main.tsx" },
  outdir: `${outdir}/assets`,
  assetNames: "[name]",
  loader: { ".woff2": "file" },
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  // Keeps the files readable to diff tools and editors.
  lineLimit: 500,
  legalComments: "none",
  metafile: true,
});
await cp("static", outdir, { recursive: true });

// The SDK's runtime is copied out of its generator.
const packages = new Set(["../node_modules/@hey-api/openapi-ts"]);
for (const input of Object.keys(metafile.inputs)) {
  const folder = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0];
  if (folder) packages.add(folder);
}
const notices = await Promise.all([...packages].sort().map(notice));
await writeFile(`${outdir}/assets/licenses.txt`, notices.join(`\n${"-".repeat(80)}\n\n`));

async function notice(folder) {
  const { name, version } = JSON.parse(await readFile(`${folder}/package.json`, "utf8"));
  const license = (await readdir(folder)).find((file) => /^licen[cs]e/i.test(file));
  if (!license) throw new Error(`${name} has no licence file`);
  return `${name} ${version}\n\n${(await readFile(`${folder}/${license}`, "utf8")).trim()}\n`;
}
