VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
FUZZTIME ?= 1m

# The race detector needs cgo, which Go disables if there is no C compiler.
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
# -p 1 runs one package, and so one cluster, at a time.
E2E_TEST := go test -C e2e -p 1 -count 1 -timeout 30m
# The modules that hold code. The others under e2e/tools only pin versions.
MODULES := . e2e e2e/tools/argocd-v2

GOLANGCI_LINT_VERSION := 2.16.0
# Built from source, because a linter on PATH may be built with an older Go and then cannot load these modules.
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)

.NOTPARALLEL:
.PHONY: help build demo test test-unit test-e2e test-kubelet test-oldest test-packaging tools generate lint fuzz bench

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-16s%s\n", $$1, $$2 }' Makefile

build: ## Build bin/rollout-guard
	go build -ldflags '-X main.version=$(VERSION)' -o bin/rollout-guard ./cmd/rollout-guard

demo: ## Show an abort on a local cluster; KEEP=1 leaves it running
	@echo 'Compiling the demo. The first run also builds Kubernetes, which takes minutes.'
	@go build -C e2e -o ../bin/e2e/demo ./demo
	@bin/e2e/demo $(if $(KEEP),-keep)

test: test-unit test-e2e ## Run the unit and end-to-end tests

test-unit: ## Run the unit tests
	go test $(RACE) -shuffle on ./...

test-e2e: tools ## Run the end-to-end tests; the GitOps scenario runs on Argo CD 3 and 2
	go test -C e2e/tools/argocd-v2 ./...
	$(E2E_TEST) ./...
	E2E_ARGOCD_MODULE=argocd-v2 $(E2E_TEST) ./scenarios/gitops

test-kubelet: ## Run the node-side scenarios on a real kubelet; needs root, and see docs/development.md
	$(E2E_TEST) -tags kubelet ./scenarios/kubelet

test-oldest: ## Run the core scenarios on Argo Rollouts 1.8 and the Kubernetes in E2E_KUBERNETES_BIN
	$(if $(E2E_KUBERNETES_BIN),,$(error Set E2E_KUBERNETES_BIN to a directory that holds kube-apiserver, kube-controller-manager and kube-scheduler 1.29))
	E2E_ROLLOUTS_MODULE=oldest-rollouts $(E2E_TEST) ./scenarios/verdicts ./scenarios/controller

test-packaging: ## Test go install and the image; needs buildah, as root
	$(E2E_TEST) -tags packaging ./install -run Packaged

tools: ## Build the programs that the end-to-end tests run
	go run -C e2e ./cmd/build-tools
	E2E_ARGOCD_MODULE=argocd-v2 go run -C e2e ./cmd/build-tools

generate: ## Generate the StallReport CRD and its deep copies from the Go types
	go build -C e2e/tools/generators -o ../../../bin/controller-gen sigs.k8s.io/controller-tools/cmd/controller-gen
	bin/controller-gen object paths=./guard/apis/report
	bin/controller-gen crd paths=./guard/apis/report output:stdout | tee manifests/chart/files/stallreports.yaml > manifests/base/stallreports.yaml

lint: ## Run go vet and golangci-lint on every module
	@set -e; for module in $(MODULES); do \
		echo "Linting $$module"; \
		(cd $$module && go vet ./... && $(GOLANGCI_LINT) run); \
	done

fuzz: ## Run each fuzz target for FUZZTIME
	@set -e; for package in $$(go list ./...); do \
		listed=$$(go test -list '^Fuzz' $$package); \
		for target in $$(echo "$$listed" | grep '^Fuzz'); do \
			echo "Fuzzing $$package $$target"; \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) $$package; \
		done; \
	done

bench: ## Run the benchmarks; ARGS are passed on
	go run -C e2e ./bench $(ARGS)
