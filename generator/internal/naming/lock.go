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

// LockFile is the name of the lock in a client's folder.
const LockFile = "sturdy.lock"

// lockVersion 2 has the lines of version 1 with further facts, so one parser reads both.
const lockVersion = 2

// Kind is what sort of symbol an entry is.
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
	Package string
	Entries []Entry
}

// Entry is one exported symbol.
type Entry struct {
	// Place is where it stands in the description.
	Place string
	Kind  Kind
	// Name is its Go name; a field's follows its type's and a dot.
	Name string
	Type string
	// Facts are what matters to callers and is not in the type, each a word or key=value.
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

// Bytes returns the lock as a file: a line for each entry, its columns separated
// by tabs, between a head and a last line that show the file to be whole.
func (l *Lock) Bytes() []byte {
	lines := make([]string, len(l.Entries))
	for i, e := range l.Entries {
		columns := append([]string{e.Place, string(e.Kind), e.Name, e.Type}, e.Facts...)
		for j, text := range columns {
			// A column must not span lines, nor pass for a comment or a merge marker.
			if text == "" || strings.ContainsAny(text[:1], `"#<=>| `) || strings.HasSuffix(text, " ") || !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
				columns[j] = strconv.Quote(text)
			}
		}
		lines[i] = strings.Join(columns, "\t") + "\n"
	}
	slices.Sort(lines)
	head := fmt.Sprintf("# %s\n# Commit this file: it keeps Go names as they are when the description changes.\nversion %d\npackage %s\n", output.Marker, lockVersion, l.Package)
	return []byte(head + strings.Join(lines, "") + "end\n")
}

// ParseLock reads a lock, whose lines end in \n.
func ParseLock(name string, data []byte) (*Lock, *diag.Diagnostic) {
	const remedy = "; restore it from version control and generate again, or delete it to have every name chosen anew"
	l := &Lock{}
	at := diag.Position{File: name, Column: 1}
	seen := map[string]bool{}
	versioned, ended := false, false
	for raw := range bytes.Lines(data) {
		at.Line++
		line := strings.TrimRight(string(raw), " \n")
		word, rest, _ := strings.Cut(line, " ")
		switch {
		case slices.Contains([]string{"<<<<<<<", "=======", ">>>>>>>", "|||||||"}, word):
			return nil, diag.Errorf(at, "the lock holds a merge conflict; take either side whole (git checkout --ours or --theirs) and generate again")
		case line == "" || line[0] == '#':
		case !versioned:
			version, err := strconv.Atoi(rest)
			if word != "version" || err != nil || version < 1 {
				return nil, diag.Errorf(at, "the lock is damaged: it does not open with its version"+remedy)
			}
			if versioned = true; version > lockVersion {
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
		return nil, diag.Errorf(at, "the lock is damaged: it is cut short"+remedy)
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
	// The names go into code as they stand.
	owner, field, isField := strings.Cut(e.Name, ".")
	return e, slices.Contains([]Kind{Method, Func, Var, Type, Field, Const}, e.Kind) && isField == (e.Kind == Field) && isName(owner) && (!isField || isName(field))
}

func isName(text string) bool { return token.IsIdentifier(text) && token.IsExported(text) }
