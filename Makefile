# docs/architecture.md says what each target runs and needs.

CORPUS    ?= ../shared/corpus
ARCHIVES  ?= plant public standard metadata large
DIST      ?= dist
FUZZTIME  ?= 20s
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64
VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)

# The race detector needs cgo, which Go turns off if it finds no C compiler. RACED lists the
# packages whose tests run concurrent code. The detector makes SQLite many times slower, so
# runtime/jobs and runtime/connector run under it only in test-postgres.
RACE  = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
RACED = $(filter-out $(shell go list ./runtime/jobs/... ./runtime/connector/...),$(shell go list ./runtime/... ./examples/connector ./examples/demo ./golden))
TAGS  = real,corpus,install,postgres,chaos,browser

# Go 1.26's race detector crashes if two threads fire timers of one testing/synctest bubble at the
# same time, so tests that use synctest get one core under it. It still finds races between goroutines.
RACE_SYNCTEST = $(if $(RACE),-race -cpu 1)

.PHONY: demo demo-jobs test golden lint test-install test-real test-splunk test-postgres test-browser test-windows test-corpus corpus oracles probe-examples chaos soak fuzz bench bench-faults bench-jobs dist

demo:
	@go run ./cmd/sturdy generate --config specs/abb-km/sturdy.yaml
	@go run ./examples/demo

demo-jobs:
	@go build -o .cache/ ./examples/demojobs
	@exec .cache/demojobs $(if $(ONCE),-once)

# make lint runs go vet, which would add a tenth to the first run of these tests.
test:
	@CGO_ENABLED=0 go test -vet=off $(filter-out $(RACED),$(shell go list ./...))
	@GORACE=atexit_sleep_ms=0 go test -vet=off $(RACE_SYNCTEST) $(RACED)

golden:
	go test ./golden -update

lint:
	go build ./...
	go vet -tags $(TAGS) ./...
	cd bench && go vet ./...
	cd internal/hectest && go vet ./...
	golangci-lint run --build-tags $(TAGS) ./...
	cd bench && golangci-lint run --config ../.golangci.yml ./...
	cd internal/hectest && golangci-lint run --config ../../.golangci.yml ./...

test-install:
	go test -count=1 -tags install ./internal/install

test-real:
	STURDY_CORPUS=$(CORPUS) go test -count=1 -v -tags real ./internal/realtest ./runtime/auth/kerberos
	go test -count=1 -v -tags real ./runtime/resilience -run OpenSSL

test-splunk:
	cd internal/hectest && go test -count=1 -v ./...

test-postgres:
	go test $(RACE) -count=1 -v -tags postgres ./runtime/jobs ./runtime/jobs/internal/store -run OnPostgres
	go test $(RACE_SYNCTEST) -count=1 ./runtime/connector/...

test-browser:
	go test -count=1 -v -tags browser ./runtime/jobs/console -run '^TestBrowser' -parallel 2

# Without ALL=1, it leaves out the packages that hardly touch the operating system, and the tests that
# run hundreds of jobs: SQLite is many times slower under Wine.
WINDOWS_PACKAGES = connector/... internal/record jobs jobs/internal/schedule jobs/internal/store jobs/jsonl resilience source
WINDOWS_SLOW     = TestCatchingUpSkipsNothing|TestLongCatchUpIsSplit|TestSourceThatIsDownSetsOffNoSearch|TestFailingGroupIsNarrowed

test-windows:
	internal/wine/run $(if $(ALL),-timeout 20m ./runtime/...,-timeout 5m -skip '$(WINDOWS_SLOW)' $(addprefix ./runtime/,$(WINDOWS_PACKAGES)))

test-corpus:
	STURDY_CORPUS=$(CORPUS) go test -count=1 -v -tags corpus ./internal/realtest
	go test -count=1 -tags corpus ./generator/internal/evolution -corpus $(CORPUS) -rounds 2
	STURDY_CORPUS=$(abspath $(CORPUS)) go test -count=1 -tags corpus ./cmd/sturdy -run 'Workflow|ConnectorsForReal'

# Vetting the large archive would double the time that compiling it takes.
corpus:
	$(if $(filter-out large,$(ARCHIVES)),go run ./internal/corpus/check -from $(CORPUS) $(filter-out large,$(ARCHIVES)))
	$(if $(filter large,$(ARCHIVES)),go run ./internal/corpus/check -from $(CORPUS) -vet=false large)

oracles:
	go run ./internal/oracle/run -from $(CORPUS) plant public/4

probe-examples:
	go run ./internal/specexamples/run -from $(CORPUS) plant public

chaos:
	go test -count=1 -v -tags chaos ./internal/chaos $(if $(SEED),-seed $(SEED))

soak:
	go test $(RACE) -count=1 -timeout 30m -v ./runtime/resilience -run TestSoak -soak 50000

fuzz:
	go test -list '^Fuzz' ./generator/... ./runtime/... ./internal/har \
		| awk '/^Fuzz/ { names[++n] = $$1 } /^ok/ { while (n) print $$2, names[n--] }' \
		| while read package name; do go test $$package -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 50x || exit 1; done

bench:
	cd bench && go run ./speed -from $(abspath $(CORPUS))

bench-jobs:
	go test ./runtime/jobs -run '^$$' -bench 'Move|Plant' -benchtime 1x -timeout 30m
	go test ./runtime/jobs/console -run '^$$' -bench Pages -benchtime 5x
	go test -count=1 -v -tags postgres ./runtime/jobs -run OnPostgres -args -- -test.run='^$$' -test.bench=Move -test.benchtime=1x

bench-faults:
	cd bench && go test -count=1 -v ./faults

dist:
	go run ./internal/dist -out $(DIST) -version $(VERSION) $(PLATFORMS)
