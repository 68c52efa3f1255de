package wire

import (
	"fmt"
	"reflect"
)

// Nullable is a field that may be absent, null or set, for APIs in which the three differ. In a
// patch, for example, absent leaves a value alone and null clears it. The zero Nullable is absent.
type Nullable[T any] struct {
	// The codec relies on the order and types of these fields; see layout.Nullable.
	_     NoCompare // == would compare addresses
	value *T        // a pointer, so that a model can hold a Nullable of itself
	null  bool
}

// For each T in a client, the compiler builds every method up to four times: for T and for its
// underlying type, each with a value and a pointer receiver. So the methods call no other generic
// code, and are not inlined into their own copies.

// Some returns a Nullable that is set to v.
func Some[T any](v T) Nullable[T] { return Nullable[T]{value: &v} }

// Null returns a Nullable that is sent as null.
func Null[T any]() Nullable[T] { return Nullable[T]{null: true} }

// Get returns the value and true, or the zero value and false if n is absent or null.
//
//go:noinline
func (n Nullable[T]) Get() (value T, ok bool) {
	if n.value == nil {
		return value, false
	}
	return *n.value, true
}

// Or returns the value, or fallback if n is absent or null.
//
//go:noinline
func (n Nullable[T]) Or(fallback T) T {
	if n.value == nil {
		return fallback
	}
	return *n.value
}

// IsNull reports whether n is an explicit null.
//
//go:noinline
func (n Nullable[T]) IsNull() bool { return n.null }

// IsZero reports whether n is absent.
//
//go:noinline
func (n Nullable[T]) IsZero() bool { return n.value == nil && !n.null }

// String returns "<absent>", "null" or the value as fmt prints it.
//
//go:noinline
func (n Nullable[T]) String() string { return nullableString(n.value, n.null) }

func nullableString(pointer any, null bool) string {
	switch value := reflect.ValueOf(pointer).Elem(); {
	case value.IsValid():
		return fmt.Sprint(value.Interface())
	case null:
		return "null"
	}
	return "<absent>"
}

// MarshalJSON writes null if n is null or absent. Use omitzero to leave an absent field out.
//
//go:noinline
func (n Nullable[T]) MarshalJSON() ([]byte, error) { return Marshal(&n) }

// UnmarshalJSON sets n to null or to a value.
//
//go:noinline
func (n *Nullable[T]) UnmarshalJSON(data []byte) error { return Unmarshal(data, n) }
