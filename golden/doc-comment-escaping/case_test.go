package golden_test

import (
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/golden/doc-comment-escaping/api"
	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
)

func TestDescriptionsSurviveAsFormattedComments(t *testing.T) {
	names, err := filepath.Glob("api/*.go")
	want.NoError(t, err)
	var comments []string
	for _, name := range names {
		code, err := os.ReadFile(name)
		want.NoError(t, err)
		formatted, err := format.Source(code)
		want.NoError(t, err)
		want.Equal(t, string(code), string(formatted))
		file, err := parser.ParseFile(token.NewFileSet(), name, code, parser.ParseComments)
		want.NoError(t, err)
		for _, group := range file.Comments {
			comments = append(comments, strings.Fields(group.Text())...)
		}
	}
	for _, text := range []string{
		"Covers /* every */ line. Second paragraph.", "Read the plan for one line", "`north/*/tanks`", "every: */15",
		`Kept under D:\plans\ Old line ending. Pasted text.`, "`*/5 * * * *` indented {{note}}",
	} {
		if !strings.Contains(strings.Join(comments, " "), text) {
			t.Errorf("no comment holds %q", text)
		}
	}
}

func TestCommentMarksInAValueRoundTrip(t *testing.T) {
	const text = `{"cron":"*/5 * * * *"}`
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, text)
	plan, err := client.GetPlan(t.Context(), nil)
	want.NoError(t, err)
	want.Equal(t, plan.Cron, new("*/5 * * * *"))
	want.Encodes(t, plan, text)
}
