# Berth on a real node. The Makefile includes this file.

.PHONY: test-node node-shell guest

# To use a cluster of your own in place of the guest, set these. It must not have Berth already.
#   NODE_KUBECONFIG    its kubeconfig file
#   NODE_REGISTRY      where this machine can push and its nodes can pull, as HOST/PREFIX
#   NODE_DATABASE_URL  a Postgres database that its pods can reach
#   NODE_INGRESS       an Ingress class and where pods reach its proxy, as CLASS@HOST:PORT
#   NODE_GATEWAY       the same for a Gateway that all namespaces may use, as NAMESPACE/NAME@HOST:PORT
#   NODE_ROUTED        optional: set it if this machine can reach Services, and it sends the requests itself
#   NODE_HOST          for the canary cases, with NODE_ROUTED: this machine's address for pods, on which it runs a Prometheus
NODE_ARCH ?= amd64
NODE_DIST = .cache/node-dist
WITH_NODE = $(TOOLS)/withnode

test-node: $(if $(NODE_KUBECONFIG),,guest) ## Roll out good and bad images on a real node, under load. Takes ONLY=pattern and AT_ONCE=n.
	@$(MAKE) --no-print-directory dist DIST=$(NODE_DIST) PACKAGES= VERSION=v0.0.0-test PLATFORMS="linux/$(NODE_ARCH) $$(go env GOOS)/$$(go env GOARCH)"
	go test -c -tags node -o $(TOOLS)/node.test ./test/node
	@$(WITH_HELM) BERTH_TEST_HELM="$$helm" BERTH_TEST_DIST=$(NODE_DIST) NODE_ARCH=$(NODE_ARCH) \
		exec $(if $(NODE_KUBECONFIG),,$(WITH_NODE)) $(TOOLS)/node.test -test.v -test.run '^TestOnRealNodes$$' \
		-only '$(value ONLY)' $(if $(AT_ONCE),-at-once '$(AT_ONCE)')

node-shell: guest ## Open a shell beside the real node, in which kubectl and make test-node use it.
	@exec $(WITH_NODE) "$${SHELL:-sh}"

guest:
	go build -o $(TOOLS)/ ./internal/local/withnode
	@$(WITH_NODE)
