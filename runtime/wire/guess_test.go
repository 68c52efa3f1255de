package wire_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/runtime/wire"
)

type (
	Vessel struct {
		Drum    *Drum      `wire:"variant"`
		Crate   *Crate     `wire:"variant"`
		Sealed  *Sealed    `wire:"variant"`
		Unknown wire.Value `wire:"unknown"`
	}
	// RatedVessel is always rated, because its discriminator is never sent.
	RatedVessel struct {
		Drum    *Drum      `wire:"variant"`
		Crate   *Crate     `wire:"variant"`
		Sealed  *Sealed    `wire:"variant"`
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
)

func TestATelltaleMemberChoosesWhatRatingWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"radius", "width", "height", "name", "seal", "other"}
	values := []string{"1", "1", "1", "2.5", `"1"`, `"x"`, "null", "{}"}
	for range 5000 {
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
