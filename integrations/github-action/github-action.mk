# The GitHub Action. integrations/integrations.mk includes this file.

.PHONY: package-github-action test-github-action lint-github-action

PACKAGES += package-github-action
test-integrations: test-github-action
lint-integrations: lint-github-action

package-github-action: sdk integrations/github-action/node_modules
	$(PACK) integrations/github-action

test-github-action: build package-github-action $(TOOLS)/actionlint ## Test the GitHub Action.
	$(TEST_PACKAGES) GitHubAction

lint-github-action: sdk integrations/github-action/node_modules
	npx prettier --check integrations/github-action/src integrations/common integrations/*.js tools/*.js
	npx tsc --project integrations/github-action
	npx eslint integrations/github-action integrations/common
