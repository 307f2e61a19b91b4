# The provider for Terraform and OpenTofu. integrations.mk includes this file.

.PHONY: package-terraform test-terraform lint-terraform

PACKAGES += package-terraform
test-integrations: test-terraform
lint-integrations: lint-terraform

PROVIDER = integrations/terraform
TESTED_PROVIDER = $(abspath .cache/terraform)

package-terraform:
	@mkdir -p '$(PACKAGE_DIR)'
	go -C $(PROVIDER) run ./internal/pack '$(VERSION)' '$(abspath $(PACKAGE_DIR))' $(PLATFORMS)

test-terraform: build ## Test the Terraform provider under OpenTofu. ONLY=pattern chooses tests.
	@go run ./internal/local/fetch
	@rm -rf '$(TESTED_PROVIDER)' && mkdir -p '$(TESTED_PROVIDER)'
	go -C $(PROVIDER) run ./internal/pack -quick v0.0.1 '$(TESTED_PROVIDER)' $$(go env GOOS)/$$(go env GOARCH)
	tofu=$$(go run ./internal/local/fetch tofu) && \
		BERTH_TEST_TOFU="$$tofu" BERTH_TEST_PROVIDER='$(TESTED_PROVIDER)' BERTH_TEST_DEV='$(abspath bin/berth-dev)' \
		go -C $(PROVIDER) test -count=1 -timeout 10m -parallel 4 -run '$(ONLY)' ./...

lint-terraform: $(TOOLS)/golangci-lint
	go -C $(PROVIDER) mod tidy -diff
	cd $(PROVIDER) && ../../$(TOOLS)/golangci-lint run
