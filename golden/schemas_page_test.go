package golden

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/generator"
)

const schemasPage = "../docs/reference/schemas.md"

var (
	// example is a YAML block of schemas, and the Go block after it.
	example = regexp.MustCompile("(?s)```yaml\n([^`]*)```\n\n```go\n(.*?)```\n")
	// declaration is a type or a block of constants in gofmt's layout.
	declaration = regexp.MustCompile(`(?ms)^(type [^\n]* struct \{\n.*?^\}|const \(\n.*?^\)|type [^\n]*)\n`)
	blankLines  = regexp.MustCompile(`\n\n+`)
)

func TestTheSchemasPageShowsRealOutput(t *testing.T) {
	page, err := os.ReadFile(schemasPage)
	if err != nil || !example.Match(page) {
		t.Fatalf("no examples to check: %v", err)
	}
	fresh := example.ReplaceAllStringFunc(string(page), func(block string) string {
		schemas := example.FindStringSubmatch(block)[1]
		return "```yaml\n" + schemas + "```\n\n```go\n" + declarationsOf(t, schemas) + "```\n"
	})
	if *update {
		if err := os.WriteFile(schemasPage, []byte(fresh), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if diff := difference(files{schemasPage: string(page)}, files{schemasPage: fresh}); diff != "" {
		t.Errorf("the page is stale; run: go test ./golden -update\n%s", diff)
	}
}

func declarationsOf(t *testing.T, schemas string) string {
	cfg := generator.Config{Spec: filepath.Join(t.TempDir(), "openapi.yaml"), Out: filepath.Join(t.TempDir(), clientDir)}
	spec := "openapi: 3.1.0\ncomponents:\n schemas:" + strings.ReplaceAll("\n"+schemas, "\n", "\n  ")
	if err := os.WriteFile(cfg.Spec, []byte(spec), 0o600); err != nil {
		t.Fatal(err)
	}
	result, diagnostics := generator.Generate(cfg)
	if len(diagnostics) > 0 {
		t.Fatal(diagnostics)
	}
	var code []string
	for _, f := range result.Files {
		if strings.HasPrefix(f.Name, "model") {
			code = append(code, declaration.FindAllString(string(f.Content), -1)...)
		}
	}
	return blankLines.ReplaceAllString(strings.Join(code, ""), "\n")
}
