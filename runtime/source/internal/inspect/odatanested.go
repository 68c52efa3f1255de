package inspect

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/sturdy/sturdy/runtime/wire"
)

// ownNextLink matches OData version 2's next link of the top-level collection, which ends the document.
var ownNextLink = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^"__next"\s*:\s*"[^"]*"\s*}\s*}\s*$`) })

// HasCutCollection reports whether an OData response holds an expanded collection that is
// only a first page. It would decode as if it were whole. It calls document only if the body
// may have a link.
func HasCutCollection(body []byte, document func() wire.Value) bool {
	// Version 4 annotates the collection's name, as in "Items@odata.nextLink". A quote
	// inside a string is escaped, so only a name can end this way.
	for rest := body; ; {
		at := bytes.IndexByte(rest, '@')
		if at < 0 {
			break
		}
		isOwn := at > 0 && rest[at-1] == '"'
		rest = rest[at+1:]
		if after, found := bytes.CutPrefix(bytes.TrimPrefix(rest, []byte("odata.")), []byte(`nextLink"`)); found && !isOwn {
			value, isName := bytes.CutPrefix(bytes.TrimSpace(after[:min(len(after), 64)]), []byte(":"))
			if isName && bytes.HasPrefix(bytes.TrimSpace(value), []byte(`"`)) {
				return true
			}
		}
	}
	// Searching for "__next" is slow, because its first byte, a quote, is so common in JSON.
	if !bytes.Contains(body, []byte(`xt"`)) {
		return false
	}
	i := bytes.Index(body, []byte(`"__next"`))
	if i < 0 || ownNextLink().Match(body[i:]) {
		return false
	}
	path := []string{"*", "**", "__next"}
	if wire.FieldAt(document(), []string{"d"}) != nil {
		path = append([]string{"d"}, path...)
	}
	return !wire.Find(document(), path, func(wire.Value) bool { return true }).IsZero()
}
