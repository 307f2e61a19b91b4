# The integrations, and the packages that a release holds beside Berth's programs. The Makefile includes this file.
# Each integration's own file adds its targets to test-integrations, lint-integrations and PACKAGES.

.PHONY: test-integrations lint-integrations sdk package-sdk

# Each target in PACKAGES writes its files to PACKAGE_DIR, from which make dist takes them.
PACKAGES = package-sdk
PACKAGE_DIR = .cache/packages
PACK = node integrations/pack.js '$(VERSION)' '$(PACKAGE_DIR)'

# Runs tests of test/integrations, which install the packages and use them against the programs in bin/.
TEST_PACKAGES = go run ./internal/local/fetch && PATH="$(CURDIR)/$(TOOLS):$$PATH" \
	BERTH_TEST_PACKAGES='$(abspath $(PACKAGE_DIR))' BERTH_TEST_VERSION='$(VERSION)' \
	go test -count=1 -timeout 10m -tags web -v ./test/integrations -run

test-integrations: ## Test each integration as a release packs it. Needs Node.

lint-integrations: ## Check the format, types and style of the integrations. Needs Node.

sdk: node_modules
	npm run build --workspace client/typescript

package-sdk: sdk
	$(PACK) client/typescript

integrations/%/node_modules: integrations/%/package-lock.json
	cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund --loglevel error
	@touch $@

include $(wildcard integrations/*/*.mk)
