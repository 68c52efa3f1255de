// Package usercall calls a connector's functions, which may panic or never return.
package usercall

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

// abandonAfter is how long a connector's function may keep running after its context has ended.
const abandonAfter = 2 * time.Second

// Do calls one of the connector's functions. It turns a panic into an error, and abandons
// a function that ignores the end of ctx, which could otherwise block its task for ever.
func Do(ctx context.Context, call func() error) error {
	done := make(chan error, 1)
	go func() {
		err := errors.New("the function ended its goroutine")
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
			}
			done <- err
		}()
		if err = call(); err != nil {
			_ = err.Error() // so that a typed nil error panics here, and not later in a transaction
		}
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(abandonAfter):
		return context.Cause(ctx)
	}
}

// For is [Do] for a function with a result.
func For[T any](ctx context.Context, call func() (T, error)) (result T, err error) {
	// An abandoned function may still return later, so its goroutine must not write to the result.
	results := make(chan T, 1)
	if err = Do(ctx, func() error {
		value, err := call()
		results <- value
		return err
	}); err == nil {
		result = <-results
	}
	return result, err
}
