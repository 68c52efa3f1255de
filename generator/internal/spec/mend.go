package spec

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/config"
	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/overlay"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

// Mend is a change to an overlay or to sturdy.yaml that works around one mistake in a spec.
type Mend struct {
	// Positions lists where the spec makes the mistake.
	Positions []diag.Position
	// Problem and Remedy are sentences that say what is wrong, and what the mend does.
	Problem, Remedy string
	Actions         []overlay.Action
	// Exclude selects the operations to leave out.
	Exclude []*config.Selector
}

// FindMends returns mends for the faults of a spec, or records errors if it cannot mend them all.
// A mend can reveal further faults, so the caller applies the mends and calls again until there are
// none. The actions must be applied in order.
func FindMends(name string, opts Options, report *diag.List) []Mend {
	data, ok := readMain(name, report)
	if !ok {
		return nil
	}
	c := newNormalizer(name, data, opts, report)
	if c == nil {
		return nil
	}
	c.document(c.files.main.root)
	c.components()
	faults := c.relevantFaults()
	if len(faults) == 0 {
		return nil
	}
	m := &mender{normalizer: c, graph: c.graph(), locations: c.files.locationsOf(faults), excluded: map[int]bool{}}
	// Repointing comes first and alone, because it may also cure the faults that would lose something.
	if edits := m.repoint(faults); edits != nil && !report.Failed() {
		return m.overlayMends(edits)
	}
	faults = slices.DeleteFunc(faults, func(f fault) bool { return f.as == mappingValue })
	c.reportFaults(slices.DeleteFunc(slices.Clone(faults), c.isSpecMistake), "")
	if report.Failed() || len(faults) == 0 {
		return nil
	}
	mends := m.workAround(faults)
	losesPaths := slices.ContainsFunc(faults, func(f fault) bool { return f.as == pathObject && f.isRef || f.as == mapObject })
	if len(m.excluded) < len(c.operations) || len(c.operations) == 0 && !losesPaths {
		return mends
	}
	c.reportFaults(faults, "")
	report.Errorf(diag.Position{File: name}, "working around the errors in this spec would leave no operation; "+
		"add the missing files, or correct the spec")
	return nil
}

type mender struct {
	*normalizer
	graph     *graph
	locations map[*tree.Node][]location
	excluded  map[int]bool // by index in operations
}

// workAround replaces or excludes what the faults make unreadable.
func (m *mender) workAround(faults []fault) []Mend {
	var edits []edit
	var exclusions []Mend
	for _, f := range faults {
		var users, lost []int
		remedy := "The operation is excluded"
		switch f.as {
		case operationObject:
			users = m.graph.operationsUsing(f.node)
			lost = users
		case parameterObject:
			users = m.graph.operationsUsing(f.node)
			lost = slices.DeleteFunc(slices.Clone(users), func(i int) bool { return m.operations[i].canOmitParameter(f.node.Text) })
			remedy = "A write without this parameter could change the wrong data, so these operations are excluded"
		}
		if mend := m.exclude(f, lost, remedy); mend.Exclude != nil {
			exclusions = append(exclusions, mend)
		}
		if len(lost) == 0 || len(lost) < len(users) {
			edits = append(edits, m.replacements(f)...)
		}
	}
	return append(exclusions, m.overlayMends(edits)...)
}

// canOmitParameter reports whether an operation is safe to call without the parameter that a broken
// reference names. A read is at worst refused or unfiltered. A parameter that is named after a
// placeholder in the path is not lost, because the client has a field for every placeholder.
func (op selectedOperation) canOmitParameter(ref string) bool {
	return slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, op.Method) ||
		strings.Contains(spelling.Normalize(op.Path), "{"+spelling.Normalize(path.Base(ref))+"}")
}

// exclude returns a mend that excludes those of the operations that no other mend has excluded.
func (m *mender) exclude(f fault, operations []int, remedy string) Mend {
	mend := Mend{Positions: []diag.Position{f.position}, Problem: sentence(f.err.Error())}
	var patterns []string
	for _, i := range operations {
		if m.excluded[i] {
			continue
		}
		m.excluded[i] = true
		op := m.operations[i]
		pattern := op.Method + " " + op.Path
		if strings.Contains(pattern, "*") { // a wildcard could match other operations too
			pattern = cmp.Or(op.ID, pattern)
		}
		patterns, mend.Exclude = append(patterns, pattern), append(mend.Exclude, config.NewSelector(config.ByOperation, pattern, f.position))
	}
	const shown = 5
	mend.Remedy = remedy + ": " + strings.Join(patterns[:min(shown, len(patterns))], ", ")
	if len(patterns) > shown {
		mend.Remedy += fmt.Sprintf(" and %d more", len(patterns)-shown)
	}
	mend.Remedy += "."
	return mend
}
