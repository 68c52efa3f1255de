package odata

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

// Metadata is what OData 2 says about an entity in its field __metadata.
type Metadata struct {
	// URI identifies the entity. In a request, an entity with only a URI links to an existing one.
	URI string `json:"uri,omitzero"`
	// Type is the qualified name of the entity's type.
	Type  string     `json:"type,omitzero"`
	ETag  string     `json:"etag,omitzero"`
	Extra wire.Extra `json:"-"             wire:"extra"`
}

// MarshalJSON keeps the fields in Extra.
func (m Metadata) MarshalJSON() ([]byte, error) { return wire.Marshal(&m) }

// UnmarshalJSON keeps the undeclared fields in Extra.
func (m *Metadata) UnmarshalJSON(data []byte) error { return wire.Unmarshal(data, m) }

// ETag names one state of an entity. As the IfMatch of a write, it makes the write fail with
// [ErrConflict] if the entity has changed since. The empty ETag is not sent.
type ETag string

// AnyETag matches every state, so a write with it overwrites what others have changed.
const AnyETag ETag = "*"

// ETagOf returns the ETag with which an entity was read, or "" if the service gave it none.
func ETagOf(entity any) ETag { return ETag(annotation(entity, "etag")) }

// annotation returns an entity's control information under the name that any version gives it.
func annotation(entity any, name string) (text string) {
	for _, path := range [][]string{{"__metadata", name}, {"@odata." + name}, {"@" + name}} {
		switch value := wire.FieldAt(entity, path).(type) {
		case string:
			text = cmp.Or(text, value)
		case wire.Value:
			found, _ := value.AsString()
			text = cmp.Or(text, found)
		}
	}
	return text
}

// Derivable is a generated type that has a base type or derived types.
type Derivable interface {
	// ODataTypes returns the qualified name of the type, followed by those of all types that are
	// derived from it.
	ODataTypes() []string
}

// ErrOtherType is the error of [As] for a value that is not of the wanted type.
var ErrOtherType = errors.New("the value is of another type")

// As returns a value as the derived type that it really has. An entity set of people returns each
// manager as a Person, with a manager's own properties in Extra, and As[Manager] reads those.
func As[T Derivable](value Derivable) (T, error) {
	var derived T
	actual := annotation(value, "type")
	if actual = actual[strings.LastIndexByte(actual, '#')+1:]; actual == "" {
		actual = value.ODataTypes()[0]
	}
	if !slices.Contains(derived.ODataTypes(), actual) {
		return derived, fmt.Errorf("%w: %s is not a %s", ErrOtherType, actual, derived.ODataTypes()[0])
	}
	data, err := wire.Marshal(value)
	if err == nil {
		err = wire.Options{ODataDates: wire.FieldAt(value, []string{"__metadata"}) != nil}.Unmarshal(data, &derived)
	}
	return derived, err
}
