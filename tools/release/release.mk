# Packaging. The Makefile includes this file.

.PHONY: dist plain-manifests test-deploy chart-files lint-release

VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo v0.0.0-dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DIST = dist
RELEASE =
PLAIN = deploy/manifests

# Sets $helm in a recipe, installing Helm if the machine lacks it.
WITH_HELM = helm=$$(go run ./internal/local/fetch helm) &&

dist: $(TOOLS)/release ## Write a release to dist/. Takes VERSION=v1.2.3 and PLATFORMS="linux/amd64 ...". Needs Node, unless PACKAGES= is empty.
	@rm -rf '$(PACKAGE_DIR)' && mkdir -p '$(PACKAGE_DIR)'
	@$(if $(PACKAGES),$(MAKE) --no-print-directory $(PACKAGES) VERSION='$(VERSION)')
	@$(WITH_HELM) tools/with-progress "Building a release (each platform's first build takes a few minutes)" \
		$(TOOLS)/release -helm "$$helm" -version '$(VERSION)' -out '$(DIST)' -packages '$(PACKAGE_DIR)' $(DIST_FLAGS) $(PLATFORMS)

$(TOOLS)/release: tools/release/go.mod $(wildcard tools/release/*.go)
	go -C tools/release build -o ../../$(TOOLS)/ .
	@touch $@

# A chart can read only its own files. A prerequisite runs too early to copy the
# CRD and the rules, so it has them written from the same markers.
manifests: chart-files
chart-files: $(TOOLS)/buf
	$(TOOLS)/controller-gen crd:allowDangerousTypes=true rbac:roleName=berth-reconciler paths=./reconciler/... output:dir=deploy/chart/files
	cp deploy/monitoring/*-alerts.yaml deploy/chart/files

plain-manifests: ## Rewrite deploy/manifests from the chart.
	@$(WITH_HELM) for component in operator reconciler server; do \
		mkdir -p '$(PLAIN)'/$$component && { \
			echo '# Generated from deploy/chart by make plain-manifests. Change it with a Kustomize overlay.' && \
			"$$helm" template berth$$([ $$component != server ] || echo -server) deploy/chart \
				--namespace berth-system --values deploy/manifests/$$component/values.yaml; \
		} > '$(PLAIN)'/$$component/berth.yaml || exit; \
	done

# The end-to-end tests that are also run with the chart: between them they write every kind of object.
CHART_E2E = AnIntentOverREST|HandEditsOfEveryKind|HandEditsOfTheResource|StorageGrows|JobsRunBeside|PodsRollWhenConfig|RoutesFollow|AnotherOperatorsResource|AStandbyTakesOver|CreatesAMissingNamespace|EachFaultExplains

test-deploy: ## Test the chart, the alerts, and a quick release or the one in RELEASE=dist.
	@go run ./internal/local/fetch
	go -C tools/release test -count=1 .
ifndef RELEASE
	@$(MAKE) --no-print-directory dist DIST=.cache/dist DIST_FLAGS=-quick PACKAGES= VERSION=v0.0.0-test PLATFORMS=$$(go env GOOS)/$$(go env GOARCH)
endif
	@$(WITH_HELM) prometheus=$$(go run ./internal/local/fetch prometheus) && \
		export BERTH_TEST_HELM="$$helm" BERTH_TEST_PROMETHEUS="$$prometheus" && set -x && \
		BERTH_TEST_DIST='$(abspath $(or $(RELEASE),.cache/dist))' go test -count=1 -timeout 20m ./test/deploy && \
		BERTH_TEST_CHART=cluster go test -count=1 -timeout 20m ./test/e2e -run '$(CHART_E2E)' && \
		BERTH_TEST_CHART=namespaces go test -count=1 -timeout 20m ./test/e2e -run '$(CHART_E2E)'

lint: lint-release
lint-release: $(TOOLS)/golangci-lint
	cd tools/release && ../../$(TOOLS)/golangci-lint run
