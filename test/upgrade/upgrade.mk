# What keeps a release compatible with the ones before it.

# Each line has a version and its commit, oldest first.
RELEASES := test/upgrade/releases.txt

.PHONY: upgrade-fixtures breaking

upgrade-fixtures: ## Record what this release stores, for later ones to open. Takes VERSION=v1.2.3.
	@echo '$(VERSION)' | grep -Eqx 'v[0-9]+\.[0-9]+\.[0-9]+' || \
		{ echo 'Name the release that you are about to make, as VERSION=v1.2.3.' >&2; exit 2; }
	@! grep -q '^$(VERSION) ' $(RELEASES) || \
		{ echo '$(VERSION) is released, so its fixtures must not change. Name the next one, as VERSION=v1.2.3.' >&2; exit 2; }
	@go run ./internal/local/fetch
	go test -count=1 ./test/upgrade -run OpensWhole -record '$(VERSION)'

# buf cannot read a commit by itself, as the third-party imports are not in git.
breaking: $(TOOLS)/buf ## Check that proto/ breaks no client of any release.
	@$(TOOLS)/protoimports .cache/proto
	@set -e; test -s $(RELEASES); while read -r version commit; do \
		git cat-file -e "$$commit^{commit}" || \
			{ echo "This clone lacks $$version, commit $$commit. Run git fetch --unshallow." >&2; exit 1; }; \
		echo "Comparing proto/ with $$version"; \
		rm -rf .cache/released; mkdir -p .cache/released; \
		git archive "$$commit" buf.yaml proto | tar -x -C .cache/released; \
		$(TOOLS)/protoimports .cache/released/.cache/proto; \
		$(TOOLS)/buf breaking proto --against .cache/released/proto; \
	done <$(RELEASES)
