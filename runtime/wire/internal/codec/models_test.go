package codec_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/runtime/wire"
	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
)

// The models here are written as the generator writes them.

type Reading struct {
	_       [0]func()
	At      *time.Time             `json:"at,omitzero"`
	Count   *int32                 `json:"count,omitzero"`
	Labels  []string               `json:"labels,omitzero"`
	Note    wire.Nullable[string]  `json:"note,omitzero"`
	Next    wire.Nullable[Reading] `json:"next,omitzero"`
	Payload wire.Value             `json:"payload,omitzero"`
	Unit    *string                `json:"unit,omitzero"`
	Value   float64                `json:"value"`
	Extra   wire.Extra             `json:"-" wire:"extra"`
}

func (v Reading) MarshalJSON() ([]byte, error)     { return wire.Marshal(&v) }
func (v *Reading) UnmarshalJSON(data []byte) error { return wire.Unmarshal(data, v) }

type Readings struct {
	Items []Reading  `json:"items"`
	Extra wire.Extra `json:"-" wire:"extra"`
}

// Needs and Allows hold one required or optional field of any type.
type (
	Needs[T any] struct {
		V     T          `json:"v"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
	Allows[T any] struct {
		V     T          `json:"v,omitzero"`
		Extra wire.Extra `json:"-" wire:"extra"`
	}
)

// Either is a union of two variants that are told apart by shape.
type Either[A, B any] struct {
	First   A          `wire:"variant"`
	Second  B          `wire:"variant"`
	Unknown wire.Value `wire:"unknown"`
}

type Grade string

func (g Grade) Known() bool { return g == "good" || g == "bad" }

type Gear int64

func (g Gear) Known() bool { return g == 1 || g == 2 }

type Span struct {
	Low   float64               `wire:"item"`
	High  *float64              `wire:"item,optional"`
	Label wire.Nullable[string] `wire:"item,optional"`
	Rest  []wire.Value          `wire:"rest"`
}

type NestedList []NestedList

func mustDecode[T any](t *testing.T, text string) T {
	t.Helper()
	var v T
	if err := wire.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%s as %T: %v", text, v, err)
	}
	return v
}

func wantDecoded[T any](t *testing.T, text string, want T) {
	t.Helper()
	if got := mustDecode[T](t, text); !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", text, got, want)
	}
}

// wantRewritten checks what Marshal makes of text once it is read.
func wantRewritten[T any](t *testing.T, text, want string) {
	t.Helper()
	wantMarshalled(t, mustDecode[T](t, text), want)
}

func wantRoundTrip[T any](t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		wantRewritten[T](t, text, text)
	}
}

func wantMarshalled(t *testing.T, v any, want string) {
	t.Helper()
	if got, err := wire.Marshal(v); err != nil || string(got) != want {
		t.Errorf("Marshal of %T = %s, %v; want %s", v, got, err, want)
	}
}

func wantSent(t *testing.T, v any, want string) {
	t.Helper()
	if got, err := appendRequest(wire.Options{}, nil, v); err != nil || string(got) != want {
		t.Errorf("the request JSON of %T = %s, %v; want %s", v, got, err, want)
	}
}

// wantUnreadable checks that each text gives a DecodeError that mentions part.
func wantUnreadable[T any](t *testing.T, part string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		var v T
		err := wire.Options{}.Unmarshal([]byte(text), &v)
		if _, ok := errors.AsType[*wire.DecodeError](err); !ok || !strings.Contains(err.Error(), part) {
			t.Errorf("%.80s as %T: got error %v, want one with %q", text, v, err, part)
		}
	}
}

func wantUnsendable(t *testing.T, v any, part string) {
	t.Helper()
	got, err := appendRequest(wire.Options{}, []byte("kept"), v)
	if _, ok := errors.AsType[*wire.EncodeError](err); !ok || !strings.Contains(err.Error(), part) || string(got) != "kept" {
		t.Errorf("the request JSON of %T = %.80s, %v; want an error with %q", v, got, err, part)
	}
}

func jsonValue(t *testing.T, text string) wire.Value {
	t.Helper()
	return mustDecode[wire.Value](t, text)
}

func appendRequest(o wire.Options, dst []byte, v any) ([]byte, error) {
	return codec.Options(o).RequestEncoder().Append(dst, v, false)
}
