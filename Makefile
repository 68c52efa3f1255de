CORPUS    ?= ../shared/corpus
DIST      ?= dist
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64
VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)

# The race detector needs cgo, which Go turns off where it finds no C compiler.
RACE := $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

.PHONY: test golden test-install dist

test:
	go test $(RACE) ./...

golden:
	go test ./golden -update

test-install:
	go test -count=1 -tags install ./internal/install

dist:
	go run ./internal/dist -out $(DIST) -version $(VERSION) $(PLATFORMS)
