package generator_test

import (
	"flag"
	"testing"

	"github.com/sturdy/sturdy/generator"
)

var description = flag.String("description", "../specs/abb-km/openapi.yaml", "the `file` that BenchmarkGenerate reads")

func BenchmarkGenerate(b *testing.B) {
	cfg := generator.Config{Spec: *description, Out: b.TempDir()}
	b.ReportAllocs()
	for b.Loop() {
		if result, diagnostics := generator.Generate(cfg); result == nil {
			b.Fatal(diagnostics)
		}
	}
}
