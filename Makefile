VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
SEED ?= 0
CHANGES ?= 1000
# The stories about saved settings, repairs and schedules.
STORIES ?= SavedSettings|Corner|Stuck|SurvivesTheWebUI|ADisableThat|IBMFieldCases|HealthAndMetrics|Schedule|Firing
KUBEBUILDER_ASSETS ?= $(or $(REFIT_CI_TOOLS),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/refit-ci)/conda/kubernetes/bin
LDFLAGS := -s -w -X github.com/refit/refit/internal/version.stamp=$(VERSION)

export CGO_ENABLED := 0

.PHONY: build test lint demo sandbox bench soak test-encrypted test-postgres test-released test-kubernetes test-install dist clean help

build: ## Put starter, worker, standalone and simulator in bin/
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

test: ## Run the tests, which need only Go
	go test -p 2 -timeout 30m $$(go list ./... | grep -v /e2e)
	go test -count=1 -timeout 30m ./e2e

lint: ## Run go vet, golangci-lint and workflowcheck
	go vet -tags deploy ./...
	golangci-lint run --build-tags deploy ./...
	workflowcheck -test=false -config .workflowcheck.yml ./workflows/...

demo: build ## Roll out the example fleet on the simulator, kill a worker, and put a bad version back
	go run ./scripts/demo

sandbox: build ## Keep the demo's set-up running, to try commands on
	go run ./scripts/demo -sandbox

bench: build ## Run the benchmarks; BENCH holds their arguments
	go run ./bench $(BENCH)

soak: ## Make CHANGES changes under faults; SEED repeats an order of faults
	go test ./e2e -count=1 -run TestFaults -v -timeout 4h -args -patience=15m -changes=$(CHANGES) -seed=$(SEED)

test-encrypted: ## Tell STORIES again with encryption on; STORIES=. is all of them
	go test ./e2e -count=1 -run '$(STORIES)' -timeout 30m -args -encrypt

test-postgres: ## Run a rollout on PostgreSQL, which must be installed
	go test ./e2e -count=1 -tags deploy -run TestPostgres -timeout 30m

test-released: ## Run the first release's starter and worker with today's programs
	go test ./e2e -count=1 -tags deploy -run TestReleasedPrograms -timeout 30m

test-kubernetes: $(KUBEBUILDER_ASSETS)/kube-apiserver ## Read checks from real servers, which micromamba installs
	KUBEBUILDER_ASSETS='$(KUBEBUILDER_ASSETS)' go test ./internal/observe/checks -count=1 -run OnRealServers -v -timeout 30m

$(KUBEBUILDER_ASSETS)/kube-apiserver:
	micromamba create --quiet --yes --prefix '$(dir $(@D))' --override-channels -c conda-forge etcd=3.4.16 kubernetes-server=1.34.3 prometheus=2.34.0

test-install: ## Install from dist/ and with go install, and run an upgrade with each
	go test ./e2e -count=1 -tags deploy -run TestInstall -timeout 30m

dist: ## Put archives for PLATFORMS and their checksums in dist/
	sh scripts/dist.sh '$(VERSION)' '$(LDFLAGS)' $(PLATFORMS)

clean: ## Remove bin/ and dist/
	rm -rf bin dist

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' Makefile
