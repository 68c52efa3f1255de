package signin

import (
	"errors"
	"fmt"
	"time"
)

// ErrRejected is exported by packages auth and source.
var ErrRejected = errors.New("credentials rejected")

// A Rejection is the error of a call whose credentials are not being tried.
type Rejection struct {
	RetryAt time.Time
	// Attempted is set for the one call that had them refused.
	Attempted bool
	cause     error
}

func (r *Rejection) Error() string {
	return fmt.Sprintf("%v; so that the account is not locked, they are not tried again until they change or until %s",
		r.cause, r.RetryAt.Format(time.RFC3339))
}

func (r *Rejection) Unwrap() error { return r.cause }

// Rejected marks the error of a fetch as a refusal of the credentials.
func Rejected(cause error) error {
	if errors.Is(cause, ErrRejected) {
		return cause
	}
	return fmt.Errorf("%w: %w", ErrRejected, cause)
}

// secondHand returns err for a call that did not itself have the credentials refused.
func secondHand(err error) error {
	if r, ok := errors.AsType[*Rejection](err); ok {
		return &Rejection{RetryAt: r.RetryAt, cause: r.cause}
	}
	return err
}
