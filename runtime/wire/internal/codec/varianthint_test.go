package codec_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/runtime/wire"
)

type (
	Vessel struct {
		Drum    *Drum      `wire:"variant"`
		Crate   *Crate     `wire:"variant"`
		Sealed  *Sealed    `wire:"variant"`
		Broken  *Broken    `wire:"variant"`
		Unknown wire.Value `wire:"unknown"`
	}
	// ScoredVessel has no hints, because it has a discriminator. The tests never send it.
	ScoredVessel struct {
		Drum    *Drum      `wire:"variant"`
		Crate   *Crate     `wire:"variant"`
		Sealed  *Sealed    `wire:"variant"`
		Broken  *Broken    `wire:"variant"`
		Unknown wire.Value `wire:"unknown,by=never"`
	}
	Drum struct {
		Radius float64    `json:"radius"`
		Name   *string    `json:"name,omitzero"`
		Inner  *Vessel    `json:"inner,omitzero"`
		Extra  wire.Extra `json:"-" wire:"extra"`
	}
	Crate struct {
		Width  float64    `json:"width"`
		Height float64    `json:"height"`
		Name   *string    `json:"name,omitzero"`
		Inner  *Vessel    `json:"inner,omitzero"`
		Extra  wire.Extra `json:"-" wire:"extra,closed"`
	}
	Sealed struct {
		Seal  int64      `json:"seal" wire:"const=1"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
	Broken struct {
		Seal  int64      `json:"seal" wire:"const=2.0"`
		Name  *string    `json:"name,omitzero" wire:"const=%22x%22"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
)

func TestAFieldHintChoosesTheSameVariantAsScoring(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"radius", "width", "height", "name", "seal", "other"}
	values := []string{"1", "1", "2", "2.0", "2.5", `"1"`, `"x"`, "null", "{}"}
	for range 20000 {
		var fields []string
		for _, i := range random.Perm(len(names))[:random.IntN(len(names)+1)] {
			fields = append(fields, fmt.Sprintf("%q:%s", names[i], values[random.IntN(len(values))]))
		}
		text := "{" + strings.Join(fields, ",") + "}"
		if got, want := mustDecode[Vessel](t, text), Vessel(mustDecode[ScoredVessel](t, text)); !reflect.DeepEqual(got, want) {
			t.Fatalf("%s gave %+v, want %+v", text, got, want)
		}
	}
}

// randomValue gives values that often nearly match the types below.
func randomValue(random *rand.Rand, depth int) string {
	leaves := []string{"1", "1", "2", "2.5", `"1"`, `"x"`, `"true"`, "true", "null", `""`}
	kind := random.IntN(3)
	if depth == 0 || kind == 0 && depth < 3 {
		return leaves[random.IntN(len(leaves))]
	}
	var children []string
	names := []string{"seal", "radius", "results", "name"}
	for _, i := range random.Perm(len(names))[:random.IntN(3)] {
		if children = append(children, randomValue(random, random.IntN(depth))); kind == 1 {
			children[len(children)-1] = fmt.Sprintf("%q:%s", names[i], children[len(children)-1])
		}
	}
	if kind == 1 {
		return "{" + strings.Join(children, ",") + "}"
	}
	return "[" + strings.Join(children, ",") + "]"
}

// wantSameAsScoring compares a union that has a hint with one whose two equal variants must be scored.
func wantSameAsScoring[T any](t *testing.T) {
	t.Helper()
	random, matched := rand.New(rand.NewPCG(3, 4)), 0
	for range 5000 {
		text := randomValue(random, 3)
		got, want := mustDecode[Either[T, *bool]](t, text), mustDecode[Either[T, T]](t, text)
		if !reflect.DeepEqual(got.First, want.First) || got.Unknown.String() != want.Unknown.String() {
			t.Fatalf("%s as %v gave %+v, want %+v", text, reflect.TypeFor[T](), got, want)
		}
		if got.Unknown.IsZero() {
			matched++
		}
	}
	if matched == 0 {
		t.Errorf("nothing matched %v", reflect.TypeFor[T]())
	}
}

func TestAKindHintChoosesTheSameVariantAsScoring(t *testing.T) {
	wantSameAsScoring[[]float64](t)
	wantSameAsScoring[[]*string](t)
	wantSameAsScoring[[]bool](t)
	wantSameAsScoring[[][]int64](t)
	wantSameAsScoring[[]*Span](t)
	wantSameAsScoring[[]Sealed](t)
	wantSameAsScoring[[]Vessel](t)
	wantSameAsScoring[[]Either[*string, []int64]](t)
	wantSameAsScoring[map[string][]string](t)
	wantSameAsScoring[map[string]*Broken](t)
	wantSameAsScoring[*Span](t)
	wantSameAsScoring[*Broken](t)
	wantSameAsScoring[*Drum](t)
}

func TestARepeatedFieldCountsOnce(t *testing.T) {
	wantWinner[*Drum, *Needs[int64]](t, `{"v":1,"v":1,"v":1,"radius":1,"name":"a"}`)
}

func TestWrongHintsAtEachLevelReadALeafOnlyAFewTimes(t *testing.T) {
	const depth, size = 500, 1 << 20
	text := strings.Repeat(`{"radius":1,"inner":`, depth) + `{"radius":1,"name":"` + strings.Repeat("x", size) + `"}` + strings.Repeat(`,"width":1,"height":1}`, depth)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	mustDecode[*Vessel](t, text)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 20*size {
		t.Errorf("%d bytes allocated %d", len(text), allocated)
	}
}

func TestMisleadingHintsTakeNoExponentialTime(t *testing.T) {
	const depth = 100
	text := strings.Repeat(`{"radius":1,"inner":`, depth) + "null" + strings.Repeat(`,"width":1,"height":1}`, depth)
	got, levels := mustDecode[*Vessel](t, text), 0
	for ; got != nil && got.Drum != nil; got = got.Drum.Inner {
		levels++
	}
	if levels != depth {
		t.Errorf("read %d drums, want %d", levels, depth)
	}
}
