// Package redact removes credentials from text that goes into an error, a log or a recording.
// It imports no other package of this module.
package redact

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// Hidden replaces what was removed.
const Hidden = "[hidden]"

var (
	// A URL in quotes, as net/http's errors have it, extends to the closing quote, since it
	// may hold spaces. Any other URL extends to the next space. Either may lack its scheme.
	urlInText = pattern(`"[^\s"]*(?:://|\?[^\s"])(?:[^"\\]|\\.)*|[^\s"]*(?:://|\?[^\s",})]|@)\S*`)
	urlStart  = pattern(`^[^?#@]*?://|^"`)
	// net/url quotes the part of a password that it could not parse, pgx the account in
	// the store's URL, and other drivers their whole list of settings. net/http quotes a line that
	// it could not parse, which may be a Set-Cookie header or our own request echoed back.
	credentialInText = pattern(`(?i)(invalid port |invalid URL escape )"(?:[^"\\]|\\.)*"|(failed to connect to )` + "`[^`]*`" + `|(password=)(?:'[^']*'|\S+)|(malformed (?:MIME header|HTTP)(?: |: )).*`)
)

// pattern compiles on first use, since most programs never need it.
func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// Text returns an error's text without the userinfo, query and fragment of any URL
// in it, without all but the scheme of a PostgreSQL URL, and without what [Named] finds. A generated
// client's errors have none of these, but a connector's own function may return anything.
func Text(text string) string {
	return Named(credentialInText().ReplaceAllString(urlInText().ReplaceAllStringFunc(text, redactURL), "$1$2$3$4"+Hidden))
}

// redactURL works on the text, because a URL in an error is often one that url.Parse refused.
func redactURL(text string) string {
	start := urlStart().FindString(text)
	rest, hasScheme := text[len(start):], strings.HasSuffix(start, "://")
	at, query := strings.LastIndex(rest, "@"), strings.IndexAny(rest, "?#")
	switch {
	case strings.Contains(strings.ToLower(start), "postgres"),
		// Either the password holds a "?", or the query an "@".
		query >= 0 && query < at,
		// The store cuts a long error, and may have done so before the "@".
		hasScheme && strings.HasSuffix(rest, "…") && at < 0 && query < 0:
		return start + Hidden
	case query >= 0:
		rest = rest[:query+1] + Hidden
	}
	// Without a scheme or a colon, it is a mail address or a module's version.
	if at >= 0 && (hasScheme || strings.Contains(rest[:at], ":")) {
		rest = Hidden + rest[at:]
	}
	return start + rest
}

// Format implements fmt.Formatter for a type whose fields hold secrets. It prints text for every verb.
func Format(f fmt.State, verb rune, text string) {
	if verb != 'q' {
		verb = 's'
	}
	fmt.Fprintf(f, fmt.FormatString(f, verb), text)
}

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
