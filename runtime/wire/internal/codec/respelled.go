package codec

import (
	"errors"
	"strings"
	"unsafe"

	"github.com/sturdy/sturdy/internal/spelling"
	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// ErrRespelled is the cause of a mismatch, under Options.Inspect, for a field that the object has
// under another spelling, such as user_name for userName. The mismatch's value is that spelling.
var ErrRespelled = errors.New("the server spells this field differently, so the client does not see it")

// findRespelled records each field that is absent from the object at src but is in its Extra under
// another spelling, and adds the field to seen.
func (d *decoder) findRespelled(m *schema.Model, seen fieldSet, src unsafe.Pointer, object position) {
	spellings := map[string]string{}
	for _, key := range accessMap(m.Extra.Type).appendKeys(nil, unsafe.Add(src, m.Extra.Offset)) {
		normal := spelling.Normalize(key)
		spellings[normal] = max(spellings[normal], key)
	}
	for i := range m.Fields {
		f := &m.Fields[i]
		key := spellings[spelling.Normalize(f.Name)]
		// A leading underscore often marks another field, as _type does beside type.
		if seen.has(i) || key == "" || key == f.Name || !f.Required && strings.HasPrefix(key, "_") != strings.HasPrefix(f.Name, "_") {
			continue
		}
		seen.add(i)
		quoted, _ := jsonscan.AppendString(nil, key) // it was decoded, so it encodes
		d.record(m, mismatchKind{field: f, key: key}, object, errorAt(noExcerpt, ErrRespelled).inKey(key), quoted)
	}
}
