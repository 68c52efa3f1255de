package inspect

import (
	"bytes"
	"iter"
	"regexp"
	"sync"

	"github.com/sturdy/sturdy/runtime/wire"
)

// scalarField matches a field such as __count.
const scalarField = `"[^"]*"\s*:\s*(?:"[^"]*"|[\w.]+)\s*`

// OData version 2's next link of the top-level collection has only scalar fields before it, or after it.
var (
	beforeOwnLink = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(?:{\s*"d"\s*:\s*)?{\s*(?:` + scalarField + `,\s*)*$`)
	})
	fromOwnLink = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^` + scalarField + `(?:,\s*` + scalarField + `)*}\s*}?\s*$`)
	})
)

// HasCutCollection reports whether an OData response holds an expanded collection that is
// only a first page. It would decode as if it were whole. It calls document only if the body
// may have a link.
func HasCutCollection(body []byte, document func() wire.Value) bool {
	mayBeOwn := true
	for at := range indexesOfNext(body) {
		before, after := body[:at], body[at+len("next"):]
		if name, isLink := bytes.CutPrefix(after, []byte(`Link"`)); isLink && annotatesCollection(before, name) {
			return true
		}
		if before, isLink := bytes.CutSuffix(before, []byte(`"__`)); isLink && bytes.HasPrefix(after, []byte(`"`)) {
			if !mayBeOwn || !fromOwnLink().Match(body[len(before):]) && !beforeOwnLink().Match(before) {
				return hasNestedNext(document())
			}
			mayBeOwn = false
		}
	}
	return false
}

// indexesOfNext yields each place of the word "next". Every JSON response is searched, so it looks
// for the word's rarest letter: bytes.Index would stop at each n, and take a third of a call's time.
func indexesOfNext(body []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := len("ne"); at < len(body); at++ {
			skipped := bytes.IndexByte(body[at:], 'x')
			if skipped < 0 {
				return
			}
			if at += skipped; bytes.HasPrefix(body[at-2:], []byte("next")) && !yield(at-2) {
				return
			}
			if body[at-1] == 'x' { // masked text and filler are all x, so the t is the rarer letter there
				skipped = bytes.IndexByte(body[at:], 't')
				if skipped < 0 {
					return
				}
				at += max(skipped-2, 0)
			}
		}
	}
}

// annotatesCollection reports whether the text around `nextLink"` makes it version 4's annotation of a
// collection's name, as in "Items@odata.nextLink". A quote inside a string is escaped, so only a name
// can end this way.
func annotatesCollection(before, after []byte) bool {
	collection, isAnnotation := bytes.CutSuffix(bytes.TrimSuffix(before, []byte("odata.")), []byte("@"))
	value, isName := bytes.CutPrefix(bytes.TrimSpace(after[:min(len(after), 64)]), []byte(":"))
	return isAnnotation && !bytes.HasSuffix(collection, []byte(`"`)) && isName && bytes.HasPrefix(bytes.TrimSpace(value), []byte(`"`))
}

func hasNestedNext(document wire.Value) bool {
	path := []string{"*", "**", "__next"}
	if wire.FieldAt(document, []string{"d"}) != nil {
		path = append([]string{"d"}, path...)
	}
	return !wire.Find(document, path, func(wire.Value) bool { return true }).IsZero()
}
