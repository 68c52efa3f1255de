// Package diag holds the generator's errors and warnings, each with its position in a file. It
// imports no other package of this module.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Position is a location in a file. Line and Column start at 1, and are 0 for the file as a whole.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

func (p Position) compare(q Position) int {
	return cmp.Or(cmp.Compare(p.File, q.File), p.Line-q.Line, p.Column-q.Column)
}

// Severity says whether a diagnostic stops generation.
type Severity string

// The severities, as they are printed.
const (
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Diagnostic is one error or warning.
type Diagnostic struct {
	Position
	Severity Severity
	Message  string
	// Repeats lists the other diagnostics of the same kind.
	Repeats []Repeat
}

// Repeat is a diagnostic that is grouped under an earlier one of the same kind.
type Repeat struct {
	Position
	Message string
}

// Errorf returns an error diagnostic.
func Errorf(at Position, format string, args ...any) *Diagnostic {
	return &Diagnostic{Position: at, Severity: Error, Message: fmt.Sprintf(format, args...)}
}

// Error formats the diagnostic as one line: file:line:column: severity: message.
func (d *Diagnostic) Error() string {
	line := fmt.Sprintf("%s: %s: %s", d.Position, d.Severity, shortened(d.Message))
	if n := len(d.Repeats); n > 0 {
		line += fmt.Sprintf(" (and %d more like it, next at %s", n, d.Repeats[0].Position)
		if d.Severity == Warning {
			line += "; --warnings all lists them"
		}
		line += ")"
	}
	return printable(line)
}

// shortened drops the middle of a long message. It keeps the end, which says what to do.
func shortened(message string) string {
	const keep = 400
	if len(message) <= 2*keep {
		return message
	}
	return strings.ToValidUTF8(message[:keep]+"…"+message[len(message)-keep:], "")
}

// printable escapes control characters, so that text from a spec cannot move a terminal's cursor or
// forge a second line.
func printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// List collects diagnostics. The zero value is ready to use.
type List struct {
	entries []entry
	seen    map[entry]bool
	failed  bool
}

type entry struct {
	at       Position
	severity Severity
	message  string
	kind     string // entries of the same kind are grouped
}

// Errorf records an error.
func (l *List) Errorf(at Position, format string, args ...any) {
	l.Add(Errorf(at, format, args...))
}

// Warnf records a warning. Grouped combines the warnings that have the same format.
func (l *List) Warnf(at Position, format string, args ...any) {
	l.add(entry{at, Warning, fmt.Sprintf(format, args...), format})
}

// Add records a diagnostic. Grouped combines it only with others that have the same message.
func (l *List) Add(d *Diagnostic) {
	l.add(entry{d.Position, d.Severity, d.Message, d.Message})
}

func (l *List) add(e entry) {
	if l.seen == nil {
		l.seen = map[entry]bool{}
	}
	if !l.seen[e] {
		l.seen[e], l.entries = true, append(l.entries, e)
		l.failed = l.failed || e.severity == Error
	}
}

// Failed reports whether the list holds an error.
func (l *List) Failed() bool { return l.failed }

// Grouped returns the diagnostics sorted by position. Each kind appears once, with the others of
// that kind in Repeats.
func (l *List) Grouped() []*Diagnostic {
	slices.SortStableFunc(l.entries, func(a, b entry) int { return a.at.compare(b.at) })
	var out []*Diagnostic
	first := map[string]*Diagnostic{}
	for _, e := range l.entries {
		if d := first[e.kind]; d != nil {
			d.Repeats = append(d.Repeats, Repeat{e.at, e.message})
			continue
		}
		first[e.kind] = &Diagnostic{Position: e.at, Severity: e.severity, Message: e.message}
		out = append(out, first[e.kind])
	}
	return out
}

// Ungrouped returns the diagnostics and all their repeats, each on its own, sorted by position.
func Ungrouped(grouped []*Diagnostic) []*Diagnostic {
	var all []*Diagnostic
	for _, d := range grouped {
		all = append(all, &Diagnostic{Position: d.Position, Severity: d.Severity, Message: d.Message})
		for _, r := range d.Repeats {
			all = append(all, &Diagnostic{Position: r.Position, Severity: d.Severity, Message: r.Message})
		}
	}
	slices.SortStableFunc(all, func(a, b *Diagnostic) int { return a.compare(b.Position) })
	return all
}
