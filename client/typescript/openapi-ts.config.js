import { defineConfig } from "@hey-api/openapi-ts";

export default defineConfig({
  input: "../../gen/openapi/openapi.json",
  output: { path: "src/generated", module: { extension: ".js" } },
  parser: {
    patch: {
      // src/watch.ts and src/logs.ts take their places.
      input: (api) => {
        delete api.paths["/v1/environments/{environment}/appServices:watch"];
        delete api.paths["/v1/environments/{environment}/appServices/{appServiceId}:logs"];
      },
    },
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
