import { defineConfig } from "@hey-api/openapi-ts";

export default defineConfig({
  input: "../../gen/openapi/openapi.json",
  output: { path: "src/generated", module: { extension: ".js" } },
  parser: {
    // src/watch.ts takes its place.
    patch: { input: (api) => void delete api.paths["/v1/environments/{environment}/appServices:watch"] },
  },
  plugins: [
    { name: "@hey-api/client-fetch", throwOnError: true, baseUrl: false },
    // The default names would clash with the API's own, such as ListEventsResponse.
    { name: "@hey-api/typescript", responses: { response: "{{name}}Result" } },
    {
      name: "@hey-api/sdk",
      client: false,
      responseStyle: "data",
      operations: { strategy: "single", containerName: "Operations", methods: "instance" },
    },
  ],
});
