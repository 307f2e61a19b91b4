# The benchmark. The Makefile includes this file.

.PHONY: bench

BENCH_OUT ?= .cache/bench

bench: ## Measure Berth beside its baselines. Takes QUICK=1, ONLY=pattern, REPEATS=n and PROFILE=dir.
	@go run ./internal/local/fetch
	@go test ./test/bench -vet=off -run '^$$' -bench . -benchtime 1x -timeout 0 -args \
		-scale $(if $(SMOKE),smoke,$(if $(QUICK),quick,full)) -only '$(value ONLY)' -repeats '$(or $(REPEATS),0)' \
		-pods='$(or $(PODS),1)' -profile '$(abspath $(PROFILE))' -out '$(abspath $(BENCH_OUT))'
