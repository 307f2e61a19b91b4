// Bundles the console and the API reference into the folder that berthd embeds.
import { cp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const outdir = "../server/internal/console/dist";

await rm(outdir, { recursive: true, force: true });
const options = {
  outdir: `${outdir}/assets`,
  assetNames: "[name]",
  chunkNames: "[name]",
  loader: { ".woff2": "file" },
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  // Keeps the files readable to diff tools and editors.
  lineLimit: 500,
  legalComments: "none",
  metafile: true,
};
const bundles = await Promise.all([
  // Each module in src/widgets becomes a file of its own, which is loaded only where it is shown.
  build({ ...options, entryPoints: { console: "src/main.tsx" }, splitting: true }),
  build({ ...options, entryPoints: { reference: "src/reference/main.tsx" } }),
]);
await cp("static", outdir, { recursive: true });

// The SDK's runtime is copied out of its generator.
const packages = new Set(["../node_modules/@hey-api/openapi-ts"]);
for (const input of bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs))) {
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
