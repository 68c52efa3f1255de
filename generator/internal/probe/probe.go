// Package probe compares a server's responses with a client's model, and works out the entries for
// relax that would make the client read them.
//
//	live.go, har.go  get responses, from a server or from a HAR file
//	route.go         matches a recorded request with an operation
//	check.go         runs each response through the client's own runtime
//	mend.go          corrects the model for what failed, and checks again until nothing changes
//	fit.go           chooses the Go type for values that the declared type refuses
//
// It imports the generator's model, relax, config and emit, and the runtime.
package probe

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/relax"
	"github.com/sturdy/sturdy/runtime/source"
)

// A Report is what a probe has found. Its JSON is the command's JSON report.
type Report struct {
	Package string `json:"package"`
	// Responses counts the successful responses that were checked, and Operations their operations.
	Responses  int `json:"responses"`
	Operations int `json:"operations"`
	// Mismatches are the ways in which the responses differ from the spec.
	Mismatches []Mismatch `json:"mismatches"`
	// Undeclared lists fields, statuses and variants that the spec lacks, and that break nothing.
	Undeclared []Note `json:"undeclared"`
	// Paging says for each paged operation whether its rule was confirmed.
	Paging []Note `json:"paging"`
	// Unchecked lists what could not be called or checked, and why.
	Unchecked []Note `json:"unchecked"`
	// Corrections are the entries for relax, in the order of their keys.
	Corrections []Correction `json:"corrections"`
}

// A Mismatch is one kind of difference between the responses and the spec.
type Mismatch struct {
	// Subject is the key under relax that the mismatch belongs to, or else an operation.
	Subject    string   `json:"subject"`
	Problem    string   `json:"problem"`
	Operations []string `json:"operations"`
	// FailsCall is false for the body of an error, which only source.ErrorBody reads.
	FailsCall bool `json:"failsCall"`
	// Corrected says that one of the Corrections removes the mismatch.
	Corrected bool `json:"corrected"`
}

// IsInModel reports whether the subject is a field of a model, and not an operation.
func (m Mismatch) IsInModel() bool { return !slices.Contains(m.Operations, m.Subject) }

// Where names the first few operations that have the mismatch.
func (m Mismatch) Where() string { return firstFew(m.Operations) }

func firstFew(names []string) string {
	const shown = 3
	if more := len(names) - shown; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), more)
	}
	return strings.Join(names, ", ")
}

// A Note is a line about an operation or a type.
type Note struct {
	Subject string `json:"subject"`
	Text    string `json:"text"`
}

// A Correction is an entry for relax. Neither its value nor its reason holds data from a response.
type Correction struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Reason string `json:"reason"`
}

// Fails reports whether a call of the client would fail, with or without the corrections. A probe
// that could check no successful response fails too, since it shows nothing.
func (r *Report) Fails(corrected bool) bool {
	return r.Responses == 0 || slices.ContainsFunc(r.Mismatches, func(m Mismatch) bool { return m.FailsCall && (!corrected || !m.Corrected) })
}

// A Probe gathers the responses for one client.
type Probe struct {
	client    *model.Client
	targets   *relax.Targets
	config    source.Config
	responses []*response
	report    Report
	live      *caller // nil for a recording
}

// A response is one response to an operation.
type response struct {
	op     *model.Operation
	status int
	header http.Header
	body   []byte
}

// New returns a probe for a client to which relax has been applied. The probe changes the model.
// The connection needs a BaseURL only for [Probe.CallServer].
func New(client *model.Client, targets *relax.Targets, connection source.Config) *Probe {
	return &Probe{client: client, targets: targets, config: connection, report: Report{
		Package: client.Package, Mismatches: []Mismatch{}, Undeclared: []Note{}, Paging: []Note{}, Unchecked: []Note{}, Corrections: []Correction{},
	}}
}

func note(notes *[]Note, subject, format string, args ...any) {
	*notes = append(*notes, Note{subject, fmt.Sprintf(format, args...)})
}

// fail reports a mismatch that fails calls, and that no entry for relax corrects.
func (p *Probe) fail(op *model.Operation, problem string) {
	p.report.Mismatches = append(p.report.Mismatches, Mismatch{Subject: op.Name, Problem: problem, Operations: []string{op.Name}, FailsCall: true})
}

func (p *Probe) updatePaging() {
	for _, op := range p.targets.UpdatePaging() {
		p.fail(op, "with its correction it has no list to page through, and loses its All method; give the response a schema with an overlay")
	}
}

// Finish checks the responses and returns the report.
func (p *Probe) Finish(ctx context.Context) (*Report, error) {
	if p.live != nil {
		defer p.live.conn.Close()
	}
	m, err := p.newMender()
	if err != nil {
		return nil, err
	}
	defer m.conn.Close()
	m.mendAll(ctx)
	// Paging is confirmed with the corrected model, and the further pages may need corrections too.
	if p.updatePaging(); p.live != nil && p.live.walkAllLists(ctx) {
		m.mendAll(ctx)
		p.updatePaging()
	}
	if m.finishReport(ctx); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	r := &p.report
	for _, notes := range []*[]Note{&r.Undeclared, &r.Paging, &r.Unchecked} {
		slices.SortFunc(*notes, func(a, b Note) int { return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Text, b.Text)) })
		*notes = slices.Compact(*notes)
	}
	slices.SortStableFunc(r.Mismatches, func(a, b Mismatch) int { return cmp.Compare(a.Subject, b.Subject) })
	return r, nil
}
