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

// Formats are those of the report, the default first.
var Formats = []string{"text", "markdown", "json"}

// Breaks reports whether one of the changes breaks callers.
func (r *Result) Breaks() bool {
	return slices.ContainsFunc(r.Changes, func(c changes.Change) bool { return c.Breaking })
}

type clientReport struct {
	Out      string           `json:"out"`
	Package  string           `json:"package"`
	Breaking bool             `json:"breaking"`
	Changes  []changes.Change `json:"changes"`
	// Files are those that differ, or did before they were written.
	Files   []string `json:"files"`
	Written bool     `json:"written"`
	Summary string   `json:"-"`
}

// Report says what the results change, and whether their files were written.
func Report(w io.Writer, format string, results []*Result, written bool) error {
	var clients []clientReport
	for _, r := range results {
		c := clientReport{
			Out: filepath.ToSlash(r.Plan.Dir), Package: r.Client.Package, Breaking: r.Breaks(),
			Changes: append([]changes.Change{}, r.Changes...), Files: []string{}, Written: written, Summary: r.summary(written),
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
		breaking := 0
		for _, c := range r.Changes {
			if c.Breaking {
				breaking++
			}
		}
		parts = append(parts, fmt.Sprintf("%s, %d breaking", count(len(r.Changes), "change"), breaking))
	}
	return strings.Join(parts, ", ")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
