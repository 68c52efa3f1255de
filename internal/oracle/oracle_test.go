package oracle_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/oracle"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

const spec = `
openapi: 3.0.3
info: {title: Tags, version: "1"}
paths:
  /tags:
    get:
      parameters:
        - {name: ids, in: query, explode: false, schema: {type: array, minItems: 2, items: {type: string}}}
      responses:
        "200":
          description: A tag.
          content:
            application/json:
              schema: {type: object, required: [limit], properties: {limit: {type: number}}}
              example: {limit: 0.123456789012}
`

// tags is a client for the spec. Its type arguments make it correct or faulty.
type tags[P, R any] struct {
	*source.Conn
	op *source.Op[*P, *R]
}

func (c tags[P, R]) Get(ctx context.Context, params *P, opts ...source.CallOption) (*R, error) {
	return source.Call(ctx, c.Conn, c.op, params, opts)
}

func disagreements[P, R any](t *testing.T) []string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "tags.yaml")
	if err := os.WriteFile(file, []byte(spec), 0o666); err != nil {
		t.Fatal(err)
	}
	op := &source.Op[*P, *R]{Name: "Get", Method: "GET", Path: "/tags",
		Responses: []source.Response{{Status: "200", Media: "application/json"}}}
	subject := oracle.Subject{
		File:    file,
		Methods: []oracle.Method{{Descriptor: (*source.Operation)(op), Path: "/tags"}},
		New: func(cfg source.Config, opts ...source.Option) (tags[P, R], error) {
			conn, err := source.Connect(&source.API{Name: "tags"}, cfg, opts)
			return tags[P, R]{conn, op}, err
		},
	}
	var report oracle.Report
	if err := oracle.Check(subject, oracle.Options{Seed: 1, Rounds: 4}, &report); err != nil {
		t.Fatal(err)
	}
	return report.Disagreements()
}

type (
	params struct {
		IDs []string `query:"ids,noexplode"`
	}
	tag[T any] struct {
		Limit T          `json:"limit"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
)

func (v tag[T]) MarshalJSON() ([]byte, error) { return wire.Marshal(&v) }

func TestCorrectClientHasNoDisagreements(t *testing.T) {
	if found := disagreements[params, tag[float64]](t); found != nil {
		t.Error(found)
	}
}

func TestEachKindOfWrongClientIsDetected(t *testing.T) {
	type (
		piped struct {
			IDs []string `query:"ids,style=pipeDelimited"`
		}
		blank struct {
			Extra wire.Extra `json:"-" wire:"extra"`
		}
		union struct {
			Text    *string    `wire:"variant"`
			Unknown wire.Value `wire:"unknown"`
		}
	)
	for want, found := range map[string][]string{
		"no field":            disagreements[struct{}, tag[float64]](t),
		"validating":          disagreements[piped, tag[float64]](t),
		"decoding":            disagreements[params, tag[int64]](t),
		"is changed":          disagreements[params, tag[string]](t),
		"but in Extra":        disagreements[params, blank](t),
		"Unknown":             disagreements[params, union](t),
		"but in a wire.Value": disagreements[params, wire.Value](t),
	} {
		if !slices.ContainsFunc(found, func(line string) bool { return strings.Contains(line, want) }) {
			t.Errorf("got %q, want a disagreement with %q", found, want)
		}
	}
}

func TestSameSeedGivesSameFindings(t *testing.T) {
	run := func() (lines []string) {
		for _, line := range disagreements[params, wire.Value](t) {
			_, after, _ := strings.Cut(line, "tags.yaml")
			lines = append(lines, after)
		}
		return lines
	}
	if first, second := run(), run(); !slices.Equal(first, second) {
		t.Errorf("got %q, then %q", first, second)
	}
}
