package naming

import (
	"bytes"
	"fmt"
	"go/token"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/output"
)

// LockFile is the name of the lock in a client's directory.
const LockFile = "sturdy.lock"

// lockVersion is the version that is written. Each version only adds facts, so one parser reads all.
const lockVersion = 4

// Kind is the kind of Go symbol that an entry describes.
type Kind string

// The kinds of entry.
const (
	Method Kind = "method"
	Func   Kind = "func"
	Var    Kind = "var"
	Type   Kind = "type"
	Field  Kind = "field"
	Const  Kind = "const"
)

// Lock lists the exported symbols of a client.
type Lock struct {
	// Version is the format version, which decides the facts that the entries can have.
	Version int
	Package string
	Entries []Entry
}

// Entry is one exported symbol.
type Entry struct {
	// Place is the symbol's place in the spec, such as schemas/Tag.unit.
	Place string
	Kind  Kind
	// Name is the Go name. A field's name includes its type's, as in Tag.Unit.
	Name string
	Type string
	// Facts are attributes that affect callers but are not in the type, each a word or key=value.
	Facts []string
}

// Fact returns the value of a fact, and whether the entry has it.
func (e Entry) Fact(key string) (string, bool) {
	for _, fact := range e.Facts {
		if k, value, _ := strings.Cut(fact, "="); k == key {
			return value, true
		}
	}
	return "", false
}

// Bytes returns the lock file's content: a header, one line of tab-separated columns for each
// entry, and the line "end", by which a truncated file is detected.
func (l *Lock) Bytes() []byte {
	lines := make([]string, len(l.Entries))
	for i, e := range l.Entries {
		columns := append([]string{e.Place, string(e.Kind), e.Name, e.Type}, e.Facts...)
		for j, text := range columns {
			// A column must not span lines, nor look like a comment or a merge marker.
			if text == "" || strings.ContainsAny(text[:1], `"#<=>| `) || strings.HasSuffix(text, " ") || !utf8.ValidString(text) ||
				strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
				columns[j] = strconv.Quote(text)
			}
		}
		lines[i] = strings.Join(columns, "\t") + "\n"
	}
	slices.Sort(lines)
	const advice = "Commit this file: it keeps Go names as they are when the spec changes."
	head := fmt.Sprintf("# %s\n# %s\nversion %d\npackage %s\n", output.Marker, advice, l.Version, l.Package)
	return []byte(head + strings.Join(lines, "") + "end\n")
}

// ParseLock reads a lock, whose lines end in \n.
func ParseLock(name string, data []byte) (*Lock, *diag.Diagnostic) {
	const remedy = "; restore it from version control and generate again, or delete it to choose all names again"
	l := &Lock{}
	at := diag.Position{File: name, Column: 1}
	seen := map[string]bool{}
	ended := false
	for raw := range bytes.Lines(data) {
		at.Line++
		line := strings.TrimRight(string(raw), " \n")
		word, rest, _ := strings.Cut(line, " ")
		switch {
		case slices.Contains([]string{"<<<<<<<", "=======", ">>>>>>>", "|||||||"}, word):
			return nil, diag.Errorf(at, "the lock has a merge conflict; take one side (git checkout --ours or --theirs) and generate again")
		case line == "" || line[0] == '#':
		case l.Version == 0:
			version, err := strconv.Atoi(rest)
			if word != "version" || err != nil || version < 1 {
				return nil, diag.Errorf(at, "the lock is damaged: it does not start with its version"+remedy)
			}
			if l.Version = version; version > lockVersion {
				return nil, diag.Errorf(at, "the lock has version %d, and this sturdy reads up to %d; upgrade sturdy", version, lockVersion)
			}
		case word == "package" && l.Package == "":
			l.Package = rest
		case line == "end" && !ended:
			ended = true
		default:
			e, ok := parseEntry(line)
			if !ok || ended {
				return nil, diag.Errorf(at, "the lock is damaged: this is not a line that sturdy writes"+remedy)
			}
			if seen[e.ID()] {
				return nil, diag.Errorf(at, "the lock is damaged: it gives the name %s twice"+remedy, e.Name)
			}
			seen[e.ID()] = true
			l.Entries = append(l.Entries, e)
		}
	}
	if !ended {
		at.Line = max(at.Line, 1)
		return nil, diag.Errorf(at, "the lock is damaged: it is truncated"+remedy)
	}
	return l, nil
}

// ID is how Go code refers to the symbol: Tag, Tag.Unit or Client.ListTags.
func (e Entry) ID() string {
	if e.Kind == Method {
		return "Client." + e.Name
	}
	return e.Name
}

func parseEntry(line string) (Entry, bool) {
	columns := strings.Split(line, "\t")
	for i, text := range columns {
		var err error
		if strings.HasPrefix(text, `"`) {
			columns[i], err = strconv.Unquote(text)
		}
		if err != nil || text == "" {
			return Entry{}, false
		}
	}
	if len(columns) < 4 {
		return Entry{}, false
	}
	e := Entry{Place: columns[0], Kind: Kind(columns[1]), Name: columns[2], Type: columns[3], Facts: columns[4:]}
	// The names are written into Go code unchanged, so they must be identifiers.
	owner, field, isField := strings.Cut(e.Name, ".")
	return e, slices.Contains([]Kind{Method, Func, Var, Type, Field, Const}, e.Kind) &&
		isField == (e.Kind == Field) && isExportedName(owner) && (!isField || isExportedName(field))
}

func isExportedName(text string) bool { return token.IsIdentifier(text) && token.IsExported(text) }
