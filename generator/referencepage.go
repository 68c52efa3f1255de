package generator

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/output"
	"github.com/sturdy/sturdy/generator/internal/pagerule"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/templates"
)

const referenceFile = "REFERENCE.md"

type referenceRow struct {
	Name, Request, Treatment, All, Summary string
	Deprecated                             bool
}

func referencePage(c *model.Client) ([]byte, error) {
	page := struct {
		Marker, Title, Package string
		ByTag                  map[string][]referenceRow
		// Rules are lines for sturdy.yaml. Unpaged lists the methods that look paged but have no rule.
		Rules, Unpaged []string
	}{Marker: output.Marker, Title: cmp.Or(c.Title, c.Package), Package: c.Package, ByTag: map[string][]referenceRow{}}
	ids := map[string]int{}
	for _, op := range c.Operations {
		ids[op.ID]++
	}
	for _, op := range c.Operations {
		row := referenceRow{
			Name: op.Name, Request: op.Method + " " + op.Path,
			Treatment: treatment(op), Summary: firstSentence(op.Doc), Deprecated: op.Deprecated,
		}
		if op.Paging != nil {
			row.All = op.Paging.All.Name
			key := op.Key
			if op.ID != "" && ids[op.ID] == 1 {
				key = op.ID
			}
			page.Rules = append(page.Rules, pagerule.YAML(key)+": {paging: "+op.Paging.Text.String()+"}")
		} else if op.LooksPaged {
			page.Unpaged = append(page.Unpaged, op.Name)
		}
		page.ByTag[op.Tag] = append(page.ByTag[op.Tag], row)
	}
	return templates.Render(referenceFile, page)
}

func treatment(op *model.Operation) string {
	switch {
	case op.HealthCheck:
		return "health check"
	case op.Idempotent || resilience.Idempotent(op.Method):
		return "retried"
	case slices.ContainsFunc(op.Params.Fields, func(f *model.Field) bool { return f.Input.IdempotencyKey }):
		return "retried, under one idempotency key"
	}
	return "never repeated"
}

func firstSentence(doc string) string {
	const longest = 160
	text, _, _ := strings.Cut(strings.TrimSpace(doc), "\n\n")
	if i := strings.Index(text, ". "); i >= 0 {
		text = text[:i+1]
	}
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}
