package main

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/sturdy/sturdy/generator"
	"github.com/sturdy/sturdy/internal/corpus"
)

const (
	maxRawPercent   = 1
	minPagedPercent = 90
	maxTime         = 30 * time.Second
	maxMemory       = 3e9
)

// stats holds the figures for one archive.
type stats struct {
	specs, remote int
	// clients are the directories of the generated packages.
	clients              []string
	operations, declared int
	warnings             int
	structured, raw      int
	// declarations are those of OData $metadata, which lists no operations.
	declarations []corpus.Declaration
	// withAll counts the operations that look paged and have an All method, and othersWithAll those
	// that have one without looking paged.
	lookPaged, withAll, othersWithAll int

	slowest string
	longest time.Duration
	// memory is the total that the process has obtained from the OS. It never shrinks, so it is an
	// upper bound on the peak for any one spec.
	memory uint64
}

func (t *stats) checkArchive(directory, name string, vet bool) error {
	all, err := corpus.Unpack(directory, name)
	if err != nil {
		return err
	}
	for _, s := range all {
		if failure := t.generate(s); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", s.File, failure))
		}
	}
	if failure := errors.Join(t.checkLimits(), t.compile(vet)); failure != nil {
		err = errors.Join(err, fmt.Errorf("%s: %w", name, failure))
	}
	return err
}

func (t *stats) generate(s corpus.Spec) error {
	t.specs++
	start := time.Now()
	client, warnings, err := s.Generate()
	if took := time.Since(start); took > t.longest {
		t.slowest, t.longest = path.Base(s.File), took
	}
	var memStats runtime.MemStats
	runtime.ReadMemStats(&memStats)
	t.memory = memStats.Sys
	if err != nil && onlyRemoteRefs(err) {
		t.remote++
		return nil
	}
	if err != nil {
		return err
	}
	t.clients, t.warnings = append(t.clients, "./"+s.Dir), t.warnings+warnings
	t.structured, t.raw = t.structured+client.Structured, t.raw+client.Raw
	if s.IsMetadata() {
		return t.compareWithMetadata(s, client)
	}
	declared, countErr := s.Declared()
	paged, pagedErr := s.LookPaged()
	if err := errors.Join(countErr, pagedErr); err != nil {
		return err
	}
	t.declared += declared
	if generated := len(t.countOperations(client, paged)); generated != declared {
		return fmt.Errorf("%d operations are generated of %d", generated, declared)
	}
	return nil
}

// countOperations returns the path of each operation.
func (t *stats) countOperations(client *generator.Client, paged map[string]bool) (paths []string) {
	for _, op := range client.Operations {
		path, first := corpus.DeclaredPath(op)
		if !first {
			continue
		}
		paths = append(paths, path)
		if op.Paging != nil && paged[op.Method+" "+path] {
			t.withAll++
		} else if op.Paging != nil {
			t.othersWithAll++
		}
	}
	t.lookPaged, t.operations = t.lookPaged+len(paged), t.operations+len(paths)
	return paths
}

func (t *stats) compareWithMetadata(s corpus.Spec, client *generator.Client) error {
	metadata, err := s.Metadata()
	if err != nil {
		return err
	}
	for _, d := range metadata.Coverage(t.countOperations(client, metadata.Lists())) {
		if t.declarations = append(t.declarations, d); !d.Covered {
			err = errors.Join(err, fmt.Errorf("the %s %s has no operation", d.Kind, d.Name))
		}
	}
	return err
}

// onlyRemoteRefs reports whether the generator failed only because remote $refs are not allowed.
func onlyRemoteRefs(err error) bool {
	for line := range strings.Lines(err.Error()) {
		if !strings.Contains(line, "--allow-remote-refs") {
			return false
		}
	}
	return true
}

func (t *stats) checkLimits() error {
	switch {
	case t.rawPercent() >= maxRawPercent:
		return fmt.Errorf("%d%% or more of the structured schemas are raw JSON", maxRawPercent)
	case 100*t.withAll < minPagedPercent*t.lookPaged:
		return fmt.Errorf("under %d%% of the operations that look paged have an All method", minPagedPercent)
	case t.longest > maxTime:
		return fmt.Errorf("%s took over %s", t.slowest, maxTime)
	case t.memory > maxMemory:
		return fmt.Errorf("generating took over %g GB", maxMemory/1e9)
	}
	return nil
}

func (t *stats) compile(vet bool) error {
	if err := corpus.Go(append([]string{"build"}, t.clients...)...); err != nil {
		return fmt.Errorf("the clients do not compile: %w", err)
	}
	if !vet {
		return nil
	}
	if err := corpus.Go(append([]string{"vet"}, t.clients...)...); err != nil {
		return fmt.Errorf("go vet: %w", err)
	}
	return nil
}

func (t *stats) rawPercent() float64 { return 100 * float64(t.raw) / float64(max(t.structured, 1)) }

func (t *stats) coverage() string {
	if t.declarations == nil {
		return fmt.Sprintf("%d of %d", t.operations, t.declared)
	}
	declared, covered := map[string]int{}, map[string]int{}
	for _, d := range t.declarations {
		if declared[d.Kind]++; d.Covered {
			covered[d.Kind]++
		}
	}
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(declared)) {
		kinds = append(kinds, fmt.Sprintf("%s %d of %d", kind, covered[kind], declared[kind]))
	}
	return fmt.Sprintf("%d, for %s", t.operations, strings.Join(kinds, ", "))
}

func (t *stats) String() string {
	return fmt.Sprintf(`
  specs         %d of %d generated, %d refused for a remote $ref
  operations    %s
  warnings      %d
  raw JSON      %d of %d structured schemas, %.2f%%
  paging        %d of %d that look paged have All, and %d others
  slowest       %s, %.1f s
  peak memory   %d MB`,
		len(t.clients), t.specs, t.remote, t.coverage(), t.warnings,
		t.raw, t.structured, t.rawPercent(), t.withAll, t.lookPaged, t.othersWithAll, t.slowest, t.longest.Seconds(), t.memory/1e6)
}
