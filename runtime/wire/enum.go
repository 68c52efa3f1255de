package wire

import "slices"

// Listed reports whether v is one of the values of an enum. Only generated code calls it, with the
// enum's underlying type, so that the compiler builds the loop once rather than for each enum.
//
//go:noinline
func Listed[T comparable](values []T, v T) bool { return slices.Contains(values, v) }
