# Every target installs what it needs and is missing; see scripts/setup.

PREFIX ?= /usr/local
ARCH = $(shell go env GOHOSTARCH)
export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: bench build demo install uninstall dist models test race lint clean

# The version comes from git, whatever GOFLAGS says.
build:
	@scripts/setup build
	go build -buildvcs=auto -o bin/bwelab ./cmd/bwelab

demo: build
	bin/bwelab run demo

# Only bash expands the ~ of PREFIX=~/.local.
destination = $(DESTDIR)$(if $(filter ~ ~/%,$(firstword $(PREFIX))),$(HOME)$(PREFIX:~%=%),$(PREFIX))

install: build
	@scripts/package install "$(destination)"

uninstall:
	@scripts/package uninstall "$(destination)"

# A tarball and a .deb in dist/, for ARCH=amd64 or arm64.
dist: build
	@scripts/setup dist $(ARCH)
	@scripts/package dist $(ARCH)

# Trains the built-in models anew, and builds them in.
models: build
	@scripts/setup train
	scripts/train-models bin/bwelab runs/models
	for name in pioneer schaferct merlin; do cp runs/models/$$name/model.onnx estimators/onnx/retrained/$$name-retrained.onnx; done
	$(MAKE) build

test: lint

# GOFLAGS also reaches the programs that tests build. With a halt, a race in a worker fails its call.
race: TEST_ENV = GOFLAGS='$(shell go env GOFLAGS) -race -timeout=30m' GORACE='halt_on_error=1 atexit_sleep_ms=0'

test race:
	@scripts/setup test
	$(TEST_ENV) go test ./...
	@# These need real time, so they have the machine to themselves.
	$(TEST_ENV) go test -tags realtime -p 1 -count 1 -run RealTime ./shaper/kernel ./cmd/bwelab

lint:
	@scripts/setup test
	@# The generators of assembly are modules of their own.
	for module in . scoring/vmaf/internal/asmgen estimators/train/kernel/asmgen; do \
		(cd $$module && go vet -tags realtime ./... && golangci-lint run --build-tags realtime ./...) || exit; \
	done
	flake8
	mypy
	shellcheck scripts/*

# BENCH picks sections or another clip, as in: make bench BENCH='-video clip.y4m vmaf call'
bench: build
	go run ./internal/bench $(BENCH)

clean:
	rm -rf bin dist
