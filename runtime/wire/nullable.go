package wire

import (
	"fmt"
	"reflect"
)

// Nullable is a member that may be absent, null or set, for the APIs where the
// three mean different things: in a patch, absent leaves a value alone and null
// clears it. The zero Nullable is absent.
type Nullable[T any] struct {
	_ [0]func() // == would compare addresses

	// A pointer, so that a model can hold a Nullable of itself. The codec relies
	// on this layout: see nullableLayout.
	value *T
	null  bool
}

// Some returns a Nullable that is set to v.
func Some[T any](v T) Nullable[T] { return Nullable[T]{value: &v} }

// Null returns a Nullable that is sent as null.
func Null[T any]() Nullable[T] { return Nullable[T]{null: true} }

// Get returns the value, and false if n is absent or null.
func (n Nullable[T]) Get() (T, bool) {
	var zero T
	return n.Or(zero), n.value != nil
}

// Or returns the value, or fallback if n is absent or null.
func (n Nullable[T]) Or(fallback T) T {
	if n.value == nil {
		return fallback
	}
	return *n.value
}

// IsNull reports whether n is an explicit null.
func (n Nullable[T]) IsNull() bool { return n.null }

// IsZero reports whether n is absent.
func (n Nullable[T]) IsZero() bool { return n.value == nil && !n.null }

// String returns "<absent>", "null" or the value as fmt prints it.
func (n Nullable[T]) String() string {
	switch {
	case n.value != nil:
		return fmt.Sprint(*n.value)
	case n.null:
		return "null"
	}
	return "<absent>"
}

// MarshalJSON writes null for an absent n too; omitzero leaves that one out.
func (n Nullable[T]) MarshalJSON() ([]byte, error) { return Marshal(&n) }

// UnmarshalJSON sets n to null or to a value.
func (n *Nullable[T]) UnmarshalJSON(data []byte) error { return Unmarshal(data, n) }

func (n Nullable[T]) pointer() reflect.Value { return reflect.ValueOf(n.value) }

func (n *Nullable[T]) setPointer(p reflect.Value) { *n = Nullable[T]{value: p.Interface().(*T)} }
