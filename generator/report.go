package generator

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/changes"
	"github.com/sturdy/sturdy/templates"
)

// Formats lists the formats of Report. The first is the default.
var Formats = []string{"text", "markdown", "json"}

// BreakingChanges returns the number of changes that break callers or older servers.
func (r *Result) BreakingChanges() int {
	return len(slices.DeleteFunc(slices.Clone(r.Changes), func(c changes.Change) bool { return !c.Breaking }))
}

// BreaksCallers reports whether code for the earlier client may fail to compile or behave differently.
func (r *Result) BreaksCallers() bool {
	return slices.ContainsFunc(r.Changes, func(c changes.Change) bool { return c.BreaksCallers })
}

// BreaksOlderServers reports whether the client may fail against a server of the earlier spec.
func (r *Result) BreaksOlderServers() bool {
	return slices.ContainsFunc(r.Changes, func(c changes.Change) bool { return c.BreaksOlderServers })
}

type clientReport struct {
	Out      string           `json:"out"`
	Package  string           `json:"package"`
	Breaking bool             `json:"breaking"`
	Changes  []changes.Change `json:"changes"`
	Groups   []changes.Group  `json:"groups"`
	Warnings []warningReport  `json:"warnings"`
	// Files lists the files that were out of date before this run.
	Files   []string `json:"files"`
	Written bool     `json:"written"`
	Summary string   `json:"-"`
}

type warningReport struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
}

// Report writes the changes in the results to w. written says whether their files were written.
func Report(w io.Writer, format string, results []*Result, written bool) error {
	var clients []clientReport
	for _, r := range results {
		c := clientReport{
			Out: filepath.ToSlash(r.Plan.Dir), Package: r.Client.Package, Breaking: r.BreakingChanges() > 0,
			Changes: append([]changes.Change{}, r.Changes...), Files: []string{}, Written: written, Summary: r.summary(written),
			Groups: changes.ByOperations(r.Changes), Warnings: []warningReport{},
		}
		for _, w := range r.Warnings {
			c.Warnings = append(c.Warnings, warningReport{filepath.ToSlash(w.File), w.Line, w.Column, w.Message})
		}
		for _, edit := range r.Plan.Edits {
			c.Files = append(c.Files, edit.Name)
		}
		clients = append(clients, c)
	}
	if format == "json" {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(struct {
			Version int            `json:"version"`
			Clients []clientReport `json:"clients"`
		}{1, clients})
	}
	text, err := templates.Render("report."+format, clients)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

func (r *Result) summary(written bool) string {
	parts := []string{count(len(r.Client.Operations), "operation")}
	switch edits := count(len(r.Plan.Edits), "file"); {
	case len(r.Plan.Edits) == 0 && r.Plan.Copies != nil:
		parts = append(parts, count(len(r.Plan.Copies), "extra file"))
	case len(r.Plan.Edits) == 0:
		parts = append(parts, "up to date")
	case written:
		parts = append(parts, edits+" updated")
	default:
		parts = append(parts, edits+" out of date")
	}
	if len(r.Changes) > 0 {
		parts = append(parts, fmt.Sprintf("%s, %d breaking", count(len(r.Changes), "change"), r.BreakingChanges()))
	}
	if r.newSince != "" {
		parts = append(parts, "new since "+r.newSince)
	}
	return strings.Join(parts, ", ")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
