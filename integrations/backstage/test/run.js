// Bundles the tests and runs them. Backstage's frontend packages are made for a bundler, and Node cannot load them.
// Bundling takes seconds, where Jest would transform each of their thousands of files.
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { build } from "esbuild";

const outdir = "node_modules/.cache/tests";

// npm nests a copy of Material UI under each package that uses it, and a theme reaches only the copy that made it.
const oneCopy = resolve("node_modules/@backstage/core-components/node_modules/@material-ui/core");
const oneMaterialUI = {
  name: "one Material UI",
  setup(bundler) {
    bundler.onResolve({ filter: /^@material-ui\/(core|styles)(\/|$)/ }, ({ path, kind, resolveDir }) =>
      resolveDir === oneCopy ? undefined : bundler.resolve(path, { kind, resolveDir: oneCopy }),
    );
  },
};

await build({
  plugins: [oneMaterialUI],
  entryPoints: ["test/*.test.ts", "test/*.test.tsx"],
  outdir,
  outExtension: { ".js": ".cjs" },
  bundle: true,
  platform: "node",
  mainFields: ["module", "main"],
  // This leaves out tsconfig.json, whose paths lead to the sources. The tests use the packages as they are installed.
  tsconfigRaw: { compilerOptions: { jsx: "react-jsx" } },
  external: [
    "@backstage/backend-*",
    "@backstage/plugin-catalog-node",
    "@backstage/plugin-scaffolder-backend",
    "@backstage/plugin-scaffolder-node*",
    "@berth/backstage-plugin-backend",
    "global-jsdom",
    "jsdom",
  ],
  loader: { ".css": "empty", ".module.css": "empty", ".svg": "dataurl", ".png": "dataurl" },
  logLevel: "error",
});
const files = ["actions", "card"].map((name) => `${outdir}/${name}.test.cjs`);
process.exitCode =
  spawnSync("node", ["--test", "--test-force-exit", "--test-reporter=spec", ...files], { stdio: "inherit" }).status ??
  1;
