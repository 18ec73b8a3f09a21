VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
LDFLAGS := -s -w -X github.com/refit/refit/internal/version.stamp=$(VERSION)

export CGO_ENABLED := 0

.PHONY: build test lint demo sandbox bench soak test-postgres dist clean help

build: ## Put starter, worker, standalone and simulator in bin/
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

test: ## Run the tests, which need only Go
	go test -p 2 -timeout 45m ./...

lint: ## Run go vet, golangci-lint and workflowcheck
	go vet -tags postgres ./...
	golangci-lint run --build-tags postgres ./...
	workflowcheck $(if $(wildcard workflowcheck.yaml),-config workflowcheck.yaml) ./workflows/...

demo: build ## Roll out the example fleet on the simulator, killing a worker on the way
	go run ./scripts/demo

sandbox: build ## Keep the demo's set-up running, to try commands on
	go run ./scripts/demo -sandbox

bench: build ## Run the benchmarks; BENCH holds their arguments
	go run ./bench $(BENCH)

soak: ## Make 1,000 changes under faults
	go test ./e2e -run TestFaults -v -timeout 60m -args -changes=1000

test-postgres: ## Run a rollout on PostgreSQL, which must be installed
	go test ./e2e/postgres -tags postgres -timeout 30m

dist: ## Put archives for PLATFORMS and their checksums in dist/
	sh scripts/dist.sh '$(VERSION)' '$(LDFLAGS)' $(PLATFORMS)

clean: ## Remove bin/ and dist/
	rm -rf bin dist

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' Makefile
