// Bundles the console and the API reference into the folder that berthd embeds.
import { cp, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";
import { notices } from "../tools/notices.js";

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

const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
await writeFile(`${outdir}/assets/licenses.txt`, await notices(inputs));
