// Package must keeps the realtest suites short where a failed step leaves nothing to test. It panics
// instead of taking a testing.T, so that it can wrap a call with two results.
package must

import "iter"

// Have returns a result that came without an error.
func Have[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

// Collect returns the items of an iteration that ends without an error.
func Collect[T any](items iter.Seq2[T, error]) (all []T) {
	for item, err := range items {
		all = append(all, Have(item, err))
	}
	return all
}
