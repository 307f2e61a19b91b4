# Checks of berth import on manifests of your own. The Makefile includes this file.

.PHONY: check-import check-adopt

CHECK_MANIFESTS = test -d '$(DIR)' || { echo 'Give a folder of manifests, as in: make $@ DIR=k8s' >&2; exit 2; }; \
	go run ./internal/local/fetch && go test ./test/e2e -count=1 -timeout 1h -v -run '^TestImport$$/^$(1)$$' -manifests '$(abspath $(DIR))'

check-import: ## Check that the manifests under DIR import to equivalent pods and Services.
	@$(call CHECK_MANIFESTS,equivalent)

check-adopt: ## Apply the manifests under DIR with kubectl, then adopt, roll and orphan them.
	@$(call CHECK_MANIFESTS,adopted)
