package oracle

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// A stage is the step of a check that produced a finding.
type stage string

const (
	stageLoad     stage = "loading"
	stageGenerate stage = "generating a value"
	stageField    stage = "setting the field"
	stageSend     stage = "sending"
	stageRoute    stage = "matching the path"
	stageValidate stage = "validating"
	stageCompare  stage = "comparing what arrived"
	stageDecode   stage = "decoding"
	stageReencode stage = "encoding again"
)

// finding is a disagreement, or a check that could not be made.
type finding struct {
	where string
	// check is nil for stageLoad.
	check *methodCheck
	stage stage
	err   error

	// The subject is a parameter if one is set, a response if status is set, and otherwise a request
	// body.
	parameter *openapi3.Parameter
	status    int
	content   openapi3.Content
	media     string
	schema    *schema
	value     any
	// opaque marks a body that the client takes as bytes.
	opaque bool
}

func (f finding) String() string {
	about := f.media
	if f.parameter != nil {
		about = f.parameter.In + " " + f.parameter.Name
	} else if f.status != 0 {
		about = fmt.Sprint(f.status, " ", f.media)
	}
	problem, _, _ := strings.Cut(f.err.Error(), "\nSchema:")
	return fmt.Sprintf("%s (%s): %s: %.500s; value %.200s", f.where, about, f.stage, strings.ReplaceAll(problem, "\n", " "),
		encode(f.value))
}

type counter int

const (
	countSpecs counter = iota
	countMethods
	countCalled
	countRequests
	countParameters
	countBodies
	countXMLBodies
	countResponses
	countExamples
	countInvalidExamples
)

var counterNames = [...]string{
	"specs", "methods", "methods that were called", "requests", "parameters that the validator accepted",
	"bodies that the validator accepted", "XML bodies equal to the oracle's own",
	"random responses decoded", "examples decoded", "examples left out as invalid",
}

// Report collects the results of checks. The zero value is ready to use.
type Report struct {
	counts [len(counterNames)]int
	// explained holds, for each rule, the findings that it accounts for.
	explained   map[*rule][]string
	unexplained []string
}

func (r *Report) count(c counter) { r.counts[c]++ }

func (r *Report) add(f finding) {
	i := slices.IndexFunc(rules, func(each *rule) bool { return each.covers(f) })
	if i < 0 {
		r.unexplained = append(r.unexplained, f.String())
		return
	}
	if r.explained == nil {
		r.explained = map[*rule][]string{}
	}
	r.explained[rules[i]] = append(r.explained[rules[i]], f.String())
}

// Disagreements returns the findings that no rule accounts for.
func (r *Report) Disagreements() []string { return r.unexplained }

// Print writes the disagreements and the counts. With verbose it also lists what each rule explains.
func (r *Report) Print(w io.Writer, verbose bool) {
	for _, line := range r.unexplained {
		fmt.Fprintln(w, line)
	}
	for c, name := range counterNames {
		fmt.Fprintf(w, "%7d  %s\n", r.counts[c], name)
	}
	for _, each := range rules {
		fmt.Fprintf(w, "%7d  %s: %s\n", len(r.explained[each]), each.cause, each.text)
		if verbose {
			for _, line := range r.explained[each] {
				fmt.Fprintln(w, "        ", line)
			}
		}
	}
	fmt.Fprintf(w, "%7d  disagreements that no rule explains\n", len(r.unexplained))
}
