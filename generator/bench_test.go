package generator_test

import (
	"flag"
	"testing"

	"github.com/sturdy/sturdy/generator"
)

var specFile = flag.String("spec", "../specs/abb-km/openapi.yaml", "the `file` that BenchmarkGenerate reads")

func BenchmarkGenerate(b *testing.B) {
	cfg := generator.Config{Spec: *specFile, Out: b.TempDir()}
	b.ReportAllocs()
	for b.Loop() {
		if result, diagnostics := generator.Generate(cfg); result == nil {
			b.Fatal(diagnostics)
		}
	}
}
