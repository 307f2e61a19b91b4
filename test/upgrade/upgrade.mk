# What keeps a release compatible with the ones before it.

.PHONY: upgrade-fixtures breaking

upgrade-fixtures: ## Record what this release stores, for later ones to open. Takes VERSION=v1.2.3.
	@echo '$(VERSION)' | grep -Eqx 'v[0-9]+\.[0-9]+\.[0-9]+' || \
		{ echo 'Name the release that you are about to tag, as VERSION=v1.2.3.' >&2; exit 2; }
	@! git rev-parse --quiet --verify 'refs/tags/$(VERSION)' >/dev/null || \
		{ echo '$(VERSION) is released, so its fixtures must not change. Name the next one, as VERSION=v1.2.3.' >&2; exit 2; }
	@go run ./internal/local/fetch
	go test -count=1 ./test/upgrade -record '$(VERSION)'

# buf cannot read the tag by itself, as the third-party imports are not in git.
breaking: $(TOOLS)/buf ## Check that proto/ breaks no client of the last release.
	@tag=$$(git tag --list --merged HEAD --sort=-version:refname | grep -Ex -m 1 'v[0-9]+\.[0-9]+\.[0-9]+'); \
	if [ -z "$$tag" ]; then \
		echo 'There is no release tag yet, so there is nothing to break.'; \
		[ "$$(git rev-parse --is-shallow-repository)" != true ] || echo 'This clone is shallow, though; git fetch --unshallow --tags may find one.'; \
		exit 0; \
	fi; \
	set -e; echo "Comparing proto/ with $$tag"; \
	rm -rf .cache/released; mkdir -p .cache/released; \
	git archive "$$tag" buf.yaml proto | tar -x -C .cache/released; \
	$(TOOLS)/protoimports .cache/proto; \
	$(TOOLS)/protoimports .cache/released/.cache/proto; \
	$(TOOLS)/buf breaking proto --against .cache/released/proto
