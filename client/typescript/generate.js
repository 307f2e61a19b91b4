// Writes src/generated from the API's description.
import { readFile, writeFile } from "node:fs/promises";
import { createClient } from "@hey-api/openapi-ts";
import config from "./openapi-ts.config.js";

await createClient({ ...(await config), logs: { level: "silent" } });

// Every method takes its options through one type. The generator has no setting that lets `path` be a name there.
const file = "src/generated/sdk.gen.ts";
const [before, after, ...more] = (await readFile(file, "utf8")).split("= Options2<TData,");
if (after === undefined || more.length > 0)
  throw new Error(`${file} no longer declares Options as this script expects`);
await writeFile(file, `${before}= Options2<Named<TData>,${after}\nimport type { Named } from '../names.js';\n`);
