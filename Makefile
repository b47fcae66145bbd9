VERSION ?= $(or $(patsubst v%,%,$(shell git describe --tags --match 'v[0-9]*' 2>/dev/null)),0.0.0-dev)
COMMIT ?= $(shell git describe --always --dirty --abbrev=12 --exclude '*' 2>/dev/null)
ARCHES ?= amd64 arm64
DIST ?= dist

BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION) -X main.commit=$(COMMIT)'
NFPM = go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.45.2

.PHONY: build test test-slurm test-packages lint bench load soak dist clean

build:
	$(BUILD) -o slurmbot ./cmd/slurmbot

test:
	go test ./...

# These two need root on Debian: see scripts/README.md.
test-slurm:
	go test -tags slurm -timeout 40m -p 3 ./bot/e2e/...

test-packages:
	scripts/test-packages

lint:
	golangci-lint run ./...

bench:
	scripts/bench

ENDURANCE = go test -tags slurm -timeout 45m ./bot/e2e -run '^$$' -benchtime 1x -bench

load:
	$(ENDURANCE) ThousandUsers

soak:
	$(ENDURANCE) Soak

# For each architecture: a static binary, a deb and an rpm.
dist: build
	mkdir -p $(DIST)/completions
	rm -f $(DIST)/slurmbot[-_]*
	for shell in bash zsh fish; do ./slurmbot completion $$shell >$(DIST)/completions/$$shell || exit; done
	for arch in $(ARCHES); do \
		GOOS=linux GOARCH=$$arch $(BUILD) -o $(DIST)/slurmbot-linux-$$arch ./cmd/slurmbot || exit; \
		for format in deb rpm; do \
			ARCH=$$arch VERSION=$(VERSION) DIST=$(DIST) $(NFPM) package -f deploy/package/nfpm.yaml -p $$format -t $(DIST) || exit; \
		done; \
	done
	cd $(DIST) && sha256sum slurmbot[-_]* >SHA256SUMS

clean:
	rm -rf slurmbot dist
