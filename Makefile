# Generators and linters are pinned in tools/ and built into .cache/tools on first use.
TOOLS := .cache/tools

# Berth has no C code, and a release is built without cgo. With it, whatever includes Kustomize links more slowly.
export CGO_ENABLED ?= 0

.DEFAULT_GOAL := help
.PHONY: help dev build test test-web regenerate generate manifests web install run lint lint-web

include tools/release/release.mk test/bench/bench.mk test/faults/faults.mk test/node/node.mk test/upgrade/upgrade.mk cmd/berth/internal/importer/importer.mk
include integrations/integrations.mk

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

dev: build ## Run all of Berth on this machine. Pass flags as ARGS="--listen ...".
	@exec bin/berth-dev $(ARGS)

build: ## Write bin/berthd, bin/berth and bin/berth-dev.
	@tools/with-progress "Building Berth (the first build takes a few minutes)" go build -o bin/ ./cmd/...

# The linker and the control planes spend much of their time collecting garbage, and a higher GOGC trades that for memory.
# Many tests mostly wait, so more packages run at once than there are cores, and those that wait longest start first.
# make lint runs go vet.
test: ## Run every test, on real Postgres and a real control plane.
	@go run ./internal/local/fetch
	GOGC=300 go test -count=1 -timeout 30m -vet=off -p $$(($$(getconf _NPROCESSORS_ONLN) + 2)) ./test/e2e ./test/... ./...

test-web: web $(TOOLS)/grpcurl ## Test the console and the TypeScript SDK. Needs Node and Chromium.
	@go run ./internal/local/fetch
	TRAEFIK="$$(go run ./internal/local/fetch traefik)" PATH="$(CURDIR)/$(TOOLS):$$PATH" go test -count=1 -timeout 20m -tags web -v ./test/web

regenerate: ## Rewrite every generated file, as after a change to proto/. Needs Node.
	@for target in generate manifests plain-manifests web; do $(MAKE) --no-print-directory $$target || exit; done

generate: $(TOOLS)/buf ## Rewrite gen/ and docs/spec.md from proto/, and the CRD types' DeepCopy methods.
	$(TOOLS)/protoimports .cache/proto
	$(TOOLS)/buf format --write proto
	$(TOOLS)/buf generate
	$(TOOLS)/buf build proto -o - | $(TOOLS)/openapi .cache/openapi gen/openapi
	$(TOOLS)/buf build proto -o - | $(TOOLS)/specdoc docs/spec.md
	$(TOOLS)/controller-gen object paths=./reconciler/api/...
	go generate ./internal/local/...

manifests: $(TOOLS)/buf ## Rewrite the CRD and the RBAC rules in deploy/ from the markers in reconciler/.
	$(TOOLS)/controller-gen crd:allowDangerousTypes=true paths=./reconciler/api/... output:crd:dir=deploy/crd
	$(TOOLS)/controller-gen rbac:roleName=berth-reconciler paths=./reconciler/... output:rbac:dir=deploy/rbac

web: node_modules ## Build the TypeScript SDK, and rewrite the console's files that berthd embeds. Needs Node.
	npm run build

install: ## Install the CRD in kubectl's current cluster.
	kubectl apply --server-side -f deploy/crd
	kubectl wait --for=jsonpath='{.status.acceptedNames.kind}'=AppService -f deploy/crd
	kubectl wait --for=condition=Established -f deploy/crd

run: ## Run the operator alone against kubectl's current cluster.
	go build -o bin/ ./cmd/berthd
	@KUBECONFIG="$${KUBECONFIG:-$$HOME/.kube/config}" exec bin/berthd reconciler $(ARGS)

lint: $(TOOLS)/buf $(TOOLS)/golangci-lint ## Lint the proto and the Go code, import rules included.
	$(TOOLS)/protoimports .cache/proto
	$(TOOLS)/buf lint proto
	$(TOOLS)/golangci-lint run --build-tags web,node
	cd tools && ../$(TOOLS)/golangci-lint run

lint-web: web ## Check the format, types and style of the TypeScript. Fix the format with npm run format.
	npm run lint

node_modules: package-lock.json
	npm ci --ignore-scripts
	@touch $@

$(TOOLS)/grpcurl:
	tools/get-program $@ github.com/fullstorydev/grpcurl/cmd/grpcurl@v1.9.3

$(TOOLS)/actionlint:
	tools/get-program $@ github.com/rhysd/actionlint/cmd/actionlint@v1.7.12

$(TOOLS)/buf: tools/go.mod $(wildcard tools/*/*.go)
	go -C tools build -o ../$(TOOLS)/ tool
	@touch $@

$(TOOLS)/golangci-lint: tools/lint/go.mod
	go -C tools/lint build -o ../../$(TOOLS)/ tool
	@touch $@
