package source

import (
	"errors"

	"github.com/sturdy/sturdy/runtime/internal/signin"
)

// NotAttempted reports whether the call failed without being sent, because another call had the same credentials rejected.
func (e *Error) NotAttempted() bool {
	rejection, ok := errors.AsType[*signin.Rejection](e)
	return ok && !rejection.Met
}
