// Packs a folder as an npm package of a release: node integrations/pack.js VERSION DESTINATION FOLDER.
// If the folder's package.json has "source", that file is bundled as its "main", with the SDK inside. The SDK is in no
// registry, so a package that only depended on it could not be installed.
import { execFileSync } from "node:child_process";
import { cp, mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { build } from "esbuild";
import ts from "typescript";
import { notices } from "../tools/notices.js";

const [version, destination, folder] = process.argv.slice(2);
const { source, scripts, devDependencies, files, ...manifest } = JSON.parse(
  await readFile(join(folder, "package.json"), "utf8"),
);
const stage = await mkdtemp(join(tmpdir(), "berth-package-"));
try {
  for (const file of files) await cp(join(folder, file), join(stage, file), { recursive: true });
  const bundled = source ? await bundle(join(folder, source)) : [];
  await writeFile(join(stage, "licenses.txt"), await notices(bundled));
  const stamped = { ...manifest, version: version.replace(/^v/, "") };
  await writeFile(join(stage, "package.json"), `${JSON.stringify(stamped, null, 2)}\n`);
  await mkdir(destination, { recursive: true });
  execFileSync("npm", ["pack", "--silent", "--pack-destination", resolve(destination)], {
    cwd: stage,
    stdio: "inherit",
  });
} finally {
  await rm(stage, { recursive: true });
}

/** Writes the package's code and types, and returns the files that went into the code. */
async function bundle(entry) {
  const { main, types, dependencies, peerDependencies } = manifest;
  const forNode = main.endsWith(".cjs");
  const { metafile } = await build({
    entryPoints: [entry],
    outfile: join(stage, main),
    bundle: true,
    platform: forNode ? "node" : "browser",
    format: forNode ? "cjs" : "esm",
    target: "es2022",
    external: Object.keys({ ...dependencies, ...peerDependencies }),
    legalComments: "none",
    metafile: true,
  });
  if (types) {
    // One file is enough, because the entry spells out the type of each export. That spares a release
    // the install of everything that the package depends on.
    const { outputText, diagnostics } = ts.transpileDeclaration(await readFile(entry, "utf8"), { fileName: entry });
    if (diagnostics.length > 0) throw new Error(`${entry}: ${diagnostics[0].messageText}`);
    await mkdir(dirname(join(stage, types)), { recursive: true });
    await writeFile(join(stage, types), outputText);
  }
  return Object.keys(metafile.inputs);
}
