package redact

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"sync"
)

const (
	placeholderPrefix = "REDACTED"
	placeholderDigits = 12
)

// placeholderKey never leaves the process, so a placeholder is of no use for guessing a password.
var placeholderKey = sync.OnceValue(func() []byte { return []byte(rand.Text()) })

var placeholders = pattern(placeholderPrefix + `[0-9a-f]{12}`)

// Placeholder returns what stands for a secret in a recording, such as "REDACTED5f0c2a91be47".
//
// Within a process, equal secrets have equal placeholders. A hidden cursor in a response therefore
// still matches the request that sent it back. A placeholder needs no escaping in any format, and it
// is valid base64, so that a field of bytes still decodes.
func Placeholder(secret string) string {
	if secret == "" || IsPlaceholder(secret) {
		return secret
	}
	mac := hmac.New(sha256.New, placeholderKey())
	mac.Write([]byte(secret))
	return placeholderPrefix + hex.EncodeToString(mac.Sum(nil)[:placeholderDigits/2])
}

// Data hides all that a [Scrubber] finds in a body, for an error message.
func Data(body string) string {
	return placeholders().ReplaceAllString(new(Scrubber).Document(body), Hidden)
}

// IsPlaceholder reports whether text is exactly one placeholder.
func IsPlaceholder(text string) bool {
	return len(text) == len(placeholderPrefix)+placeholderDigits && HasPlaceholder(text)
}

// HasPlaceholder reports whether any part of text is a placeholder.
func HasPlaceholder(text string) bool {
	return strings.Contains(text, placeholderPrefix) && placeholders().MatchString(text)
}

// MayStandFor reports whether redacted has placeholders, and could be the redacted form of original.
func MayStandFor(redacted, original string) bool {
	if !HasPlaceholder(redacted) {
		return false
	}
	parts := placeholders().Split(redacted, -1)
	rest, ok := strings.CutPrefix(original, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}
