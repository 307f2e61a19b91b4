version: "2"

run:
  timeout: 20m

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [berth.dev/berth]

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, noctx, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      # A test helper takes the name of an app even while all its callers use one name.
      - {path: _test\.go, linters: [unparam], text: always receives}
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # The import rules of docs/architecture.md. A package may always use the
    # leaves internal/names, loopback, flagenv and version.
    depguard:
      rules:
        postgres-is-the-stores:
          files: [$all, "!${config-path}/store/**", "!${config-path}/test/**"]
          deny:
            - {pkg: github.com/jackc/pgx, desc: only store talks to Postgres}
        mcp-is-the-clis:
          files: [$all, "!$test", "!**/cmd/berth/internal/cli/mcpserver/**"]
          deny:
            - {pkg: github.com/modelcontextprotocol/, desc: the MCP SDK stays out of berthd}
        simulation-is-local:
          files: [$all, "!$test", "!**/internal/local/**", "!**/test/harness/**", "!**/cmd/berth-dev/internal/dev/*.go"]
          deny:
            - {pkg: berth.dev/berth/internal/local, desc: etcd and the simulated nodes stay out of berthd and berth}
            - {pkg: go.etcd.io/, desc: etcd stays out of berthd and berth}
            - {pkg: sigs.k8s.io/kwok, desc: kwok stays out of berthd and berth}
        no-kubernetes-clients:
          files: ["${config-path}/server/**", "${config-path}/store/**", "**/internal/spec/**", "**/cmd/berth/internal/cli/**", "**/cmd/berth/internal/importer/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: only the reconciler talks to Kubernetes}
            - {pkg: sigs.k8s.io/controller-runtime, desc: only the reconciler talks to Kubernetes}
            - {pkg: berth.dev/berth/reconciler, desc: only the reconciler talks to Kubernetes}
        spec:
          files: ["**/internal/spec/**", "!$test"]
          list-mode: lax
          allow: [berth.dev/berth/gen/, berth.dev/berth/internal/names, berth.dev/berth/internal/ports, berth.dev/berth/internal/promql, berth.dev/berth/internal/quantity, berth.dev/berth/internal/reason, berth.dev/berth/internal/spec]
          deny:
            - {pkg: berth.dev/berth/, desc: spec is pure and imports only gen}
        store:
          files: ["${config-path}/store/**", "!$test"]
          list-mode: lax
          allow: [berth.dev/berth/gen/, berth.dev/berth/store/, berth.dev/berth/internal/names, berth.dev/berth/internal/lifecycle, berth.dev/berth/internal/reason, berth.dev/berth/internal/spec]
          deny:
            - {pkg: berth.dev/berth/, desc: "store imports only lifecycle, spec and gen"}
        lifecycle:
          files: ["**/internal/lifecycle/**", "!$test"]
          list-mode: lax
          allow: [berth.dev/berth/gen/, berth.dev/berth/internal/lifecycle, berth.dev/berth/internal/names, berth.dev/berth/internal/reason, berth.dev/berth/internal/spec]
          deny:
            - {pkg: berth.dev/berth/, desc: "lifecycle is pure and imports only spec, reason and gen"}
        server:
          files: ["${config-path}/server/**", "!$test"]
          deny:
            - {pkg: berth.dev/berth/client, desc: "server imports only store, spec and gen"}
            - {pkg: berth.dev/berth/cmd/berth/internal/cli, desc: "server imports only store, spec and gen"}
        client:
          files: ["${config-path}/client/**", "!$test"]
          list-mode: lax
          allow: [berth.dev/berth/gen/, berth.dev/berth/internal/names, berth.dev/berth/internal/loopback]
          deny:
            - {pkg: berth.dev/berth/, desc: the SDK imports only gen}
            - {pkg: k8s.io/, desc: the SDK links no Kubernetes code}
            - {pkg: sigs.k8s.io/, desc: the SDK links no Kubernetes code}
        clients-of-the-api:
          files: ["${config-path}/reconciler/**", "**/cmd/berth/internal/cli/**", "**/cmd/berth/internal/importer/**", "!$test"]
          deny:
            - {pkg: berth.dev/berth/store, desc: go through the API}
            - {pkg: berth.dev/berth/server, desc: go through the API}
        workload:
          files: ["${config-path}/reconciler/api/**", "${config-path}/reconciler/internal/**", "!**/internal/check/**", "!**/internal/link/**", "!**/internal/mirror/**", "!**/internal/report/**", "!**/internal/tasks/**", "!**/internal/{tunnel,instances,logs}/**", "!$test"]
          deny:
            - {pkg: berth.dev/berth/gen, desc: the workload is a plain operator and never sees protobuf}
            - {pkg: berth.dev/berth/client, desc: the workload runs with no server}
            - {pkg: berth.dev/berth/internal/spec, desc: the workload is a plain operator and never sees protobuf}
            - {pkg: berth.dev/berth/reconciler/internal/link, desc: the workload runs with no server}
            - {pkg: berth.dev/berth/reconciler/internal/mirror, desc: the workload runs with no server}
            - {pkg: berth.dev/berth/reconciler/internal/report, desc: the workload runs with no server}
            - {pkg: google.golang.org/protobuf, desc: the workload is a plain operator and never sees protobuf}
        pure-stages:
          files: ["${config-path}/reconciler/internal/{canary,child,finding,render,snapshot,runs,predeploy,adopt,plan,diagnose}/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: a pure stage has no client}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a pure stage has no client}
            - {pkg: berth.dev/berth/reconciler/internal/cluster, desc: a pure stage has no client}
            - {pkg: berth.dev/berth/reconciler/internal/observe, desc: a pure stage is given its snapshot}
            - {pkg: berth.dev/berth/reconciler/internal/apply, desc: a pure stage writes nothing}
        observe:
          files: ["${config-path}/reconciler/internal/observe/**", "!$test"]
          deny:
            - {pkg: berth.dev/berth/reconciler/internal/plan, desc: observe comes before plan}
            - {pkg: berth.dev/berth/reconciler/internal/apply, desc: observe writes nothing}
