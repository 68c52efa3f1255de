package redact

import (
	"errors"
	"net/url"
)

// Error returns err without the known secrets, and without the credentials that [Text] finds.
// Unwrapping the result cannot bring a secret back.
func Error(err error, secrets []string) error {
	if err == nil {
		return nil
	}
	text := Text(Secrets(err.Error(), secrets, nil))
	if _, hasURL := errors.AsType[*url.Error](err); text == err.Error() && !hasURL {
		return err
	}
	return &redactedError{text, Error(errors.Unwrap(err), secrets)}
}

type redactedError struct {
	text  string
	cause error
}

func (e *redactedError) Error() string { return e.text }
func (e *redactedError) Unwrap() error { return e.cause }
