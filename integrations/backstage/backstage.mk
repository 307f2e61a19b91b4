# The Backstage packages. integrations/integrations.mk includes this file.

.PHONY: package-backstage test-backstage lint-backstage

PACKAGES += package-backstage
test-integrations: test-backstage
lint-integrations: lint-backstage

# Packing needs none of Backstage, which is a large install.
package-backstage: sdk
	$(PACK) integrations/backstage/backend
	$(PACK) integrations/backstage/frontend

test-backstage: build package-backstage integrations/backstage/node_modules ## Test the Backstage packages.
	$(TEST_PACKAGES) Backstage

lint-backstage: sdk integrations/backstage/node_modules
	npx prettier --check 'integrations/backstage/**/*.{ts,tsx,js}'
	npx tsc --project integrations/backstage
	npx eslint integrations/backstage
