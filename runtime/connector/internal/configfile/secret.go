package configfile

import (
	"fmt"
	"io"
	"log/slog"
	"sync"

	"github.com/sturdy/sturdy/internal/redact"
)

// A Secret is a string that prints, logs and encodes as "[hidden]". Convert it to a string to use it.
type Secret string

// Format hides the secret for every verb.
func (Secret) Format(f fmt.State, verb rune) { redact.Format(f, verb, redact.Hidden) }

// LogValue hides the secret.
func (Secret) LogValue() slog.Value { return slog.StringValue(redact.Hidden) }

// MarshalText hides the secret.
func (Secret) MarshalText() ([]byte, error) { return []byte(redact.Hidden), nil }

// Secrets are the values that must not be printed. The zero value has none.
type Secrets struct {
	mu    sync.Mutex
	known []string
}

// minSecretLength keeps a secret such as "a" from making every message unreadable, which would also
// give it away.
const minSecretLength = 4

func (s *Secrets) add(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(secret) >= minSecretLength {
		s.known = append(s.known, secret)
	}
}

// Hide returns text without the secrets.
func (s *Secrets) Hide(text string) string {
	s.mu.Lock()
	known := s.known
	s.mu.Unlock()
	return redact.Secrets(text, known, nil)
}

// Writer returns a writer that hides the secrets in each write.
func (s *Secrets) Writer(w io.Writer) io.Writer { return hidingWriter{s, w} }

type hidingWriter struct {
	secrets *Secrets
	to      io.Writer
}

func (w hidingWriter) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.to, w.secrets.Hide(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
