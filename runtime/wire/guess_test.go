package wire_test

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
	// RatedVessel is always rated, because its discriminator is never sent.
	RatedVessel struct {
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

func TestATelltaleMemberChoosesWhatRatingWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"radius", "width", "height", "name", "seal", "other"}
	values := []string{"1", "1", "2", "2.0", "2.5", `"1"`, `"x"`, "null", "{}"}
	for range 20000 {
		var members []string
		for _, i := range random.Perm(len(names))[:random.IntN(len(names)+1)] {
			members = append(members, fmt.Sprintf("%q:%s", names[i], values[random.IntN(len(values))]))
		}
		text := "{" + strings.Join(members, ",") + "}"
		if got, want := mustDecode[Vessel](t, text), Vessel(mustDecode[RatedVessel](t, text)); !reflect.DeepEqual(got, want) {
			t.Fatalf("%s gave %+v, want %+v", text, got, want)
		}
	}
}

// randomValue gives values that often nearly fit the types below.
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

// wantAsRated compares a variant that has no rival with one that has a twin, and so is rated.
func wantAsRated[T any](t *testing.T) {
	t.Helper()
	random, fitted := rand.New(rand.NewPCG(3, 4)), 0
	for range 5000 {
		text := randomValue(random, 3)
		got, want := mustDecode[Either[T, *bool]](t, text), mustDecode[Either[T, T]](t, text)
		if !reflect.DeepEqual(got.First, want.First) || got.Unknown.String() != want.Unknown.String() {
			t.Fatalf("%s as %v gave %+v, want %+v", text, reflect.TypeFor[T](), got, want)
		}
		if got.Unknown.IsZero() {
			fitted++
		}
	}
	if fitted == 0 {
		t.Errorf("nothing fitted %v", reflect.TypeFor[T]())
	}
}

func TestTheOnlyVariantOfAKindTakesWhatRatingWould(t *testing.T) {
	wantAsRated[[]float64](t)
	wantAsRated[[]*string](t)
	wantAsRated[[]bool](t)
	wantAsRated[[][]int64](t)
	wantAsRated[[]*Span](t)
	wantAsRated[[]Sealed](t)
	wantAsRated[[]Vessel](t)
	wantAsRated[[]Either[*string, []int64]](t)
	wantAsRated[map[string][]string](t)
	wantAsRated[map[string]*Broken](t)
	wantAsRated[*Span](t)
	wantAsRated[*Broken](t)
	wantAsRated[*Drum](t)
}

func TestARepeatedMemberCountsOnce(t *testing.T) {
	wantWinner[*Drum, *Needs[int64]](t, `{"v":1,"v":1,"v":1,"radius":1,"name":"a"}`)
}

func TestWrongGuessesAtEachLevelReadALeafOnlyAFewTimes(t *testing.T) {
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

func TestMisleadingTelltalesTakeNoExponentialTime(t *testing.T) {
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
