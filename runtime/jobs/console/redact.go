package console

import (
	"fmt"
	"regexp"
	"strings"
)

const hidden = "[hidden]"

var (
	// A URL in quotes, as net/http's errors have it, reaches to the closing quote, since it
	// may hold spaces. Any other reaches to the next space. Either may lack its scheme.
	urlInText = regexp.MustCompile(`"[^\s"]*(?:://|\?[^\s"])(?:[^"\\]|\\.)*|[^\s"]*(?:://|\?[^\s"]|@)\S*`)
	urlStart  = regexp.MustCompile(`^[^?#@]*?://|^"`)
	// net/url quotes the part of a password that it could not parse, pgx the account in
	// the store's URL, and other drivers their whole list of settings.
	credentialInText = regexp.MustCompile(`(?i)(invalid port |invalid URL escape )"(?:[^"\\]|\\.)*"|(failed to connect to )` + "`[^`]*`" + `|(password=)(?:'[^']*'|\S+)`)
)

// An errorText has been through redact.
type errorText string

// Start returns the first lines of a text that would crowd out the rest of its card,
// such as a panic with its stack, and otherwise "".
func (e errorText) Start() string {
	const longest, lines = 300, 3
	start := fmt.Sprintf("%.*s", longest, e)
	if parts := strings.SplitN(start, "\n", lines+1); len(parts) > lines {
		start = strings.Join(parts[:lines], "\n")
	}
	if start == string(e) {
		return ""
	}
	return start + "…"
}

// redact returns an error's text without the userinfo, query and fragment of any URL
// in it, and with nothing of a PostgreSQL one. A generated client's errors have none of
// these, but a connector's own function may return anything.
func redact(text string) errorText {
	return errorText(credentialInText.ReplaceAllString(urlInText.ReplaceAllStringFunc(text, redactURL), "$1$2$3"+hidden))
}

// redactURL does not parse, since a URL that is in an error is often one that does not.
func redactURL(text string) string {
	start := urlStart.FindString(text)
	rest, hasScheme := text[len(start):], strings.HasSuffix(start, "://")
	at, query := strings.LastIndex(rest, "@"), strings.IndexAny(rest, "?#")
	switch {
	case strings.Contains(strings.ToLower(start), "postgres"),
		// Either the password holds a "?", or the query an "@".
		query >= 0 && query < at,
		// The store cuts a long error, and may have done so before the "@".
		hasScheme && strings.HasSuffix(rest, "…") && at < 0 && query < 0:
		return start + hidden
	case query >= 0:
		rest = rest[:query+1] + hidden
	}
	// Without a scheme or a colon, it is a mail address or a module's version.
	if at >= 0 && (hasScheme || strings.Contains(rest[:at], ":")) {
		rest = hidden + rest[at:]
	}
	return start + rest
}

// shortestPosition keeps a position such as "2" from being struck out of every number.
const shortestPosition = 6

// withoutPosition is for a function that quotes the paging position at which it failed.
func withoutPosition(text, position string) string {
	if len(position) < shortestPosition {
		return text
	}
	return strings.ReplaceAll(text, position, hidden)
}
