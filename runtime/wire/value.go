package wire

import (
	"time"

	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
)

// Extra holds the fields of an object that its spec does not declare. They are sent back with it.
type Extra map[string]Value

// Kind is the type of a JSON value.
type Kind uint8

// The kinds of [Value].
const (
	KindAbsent Kind = Kind(jsonscan.KindAbsent)
	KindNull   Kind = Kind(jsonscan.KindNull)
	KindBool   Kind = Kind(jsonscan.KindBool)
	KindNumber Kind = Kind(jsonscan.KindNumber)
	KindString Kind = Kind(jsonscan.KindString)
	KindArray  Kind = Kind(jsonscan.KindArray)
	KindObject Kind = Kind(jsonscan.KindObject)
)

// String returns the name that JSON Schema has for the kind, or "absent".
func (k Kind) String() string { return jsonscan.Kind(k).String() }

// Value is a JSON value whose type the spec does not declare. It is kept as it was written, except
// for white space. The zero Value is absent. A Value never changes, so copies are safe to share.
//
// The As methods follow the same rules as a declared field: AsFloat64 accepts "7.5" as well as 7.5,
// and AsTime reads a time without a zone in the TimeZone of the connection that received it. To tell
// a string from a number, call [Value.Kind] first.
type Value struct {
	_ NoCompare // equal values can be written differently
	// The codec relies on Value being this one pointer. That also keeps an Extra small, since a
	// map allocates at least eight slots.
	raw *codec.RawValue
}

// rawValue takes valid, compact JSON.
func rawValue(json string) Value { return Value{raw: &codec.RawValue{JSON: json}} }

// ValueOf returns v as [Marshal] writes it.
func ValueOf(v any) (Value, error) {
	data, err := Marshal(v)
	if err != nil {
		return Value{}, err
	}
	return rawValue(string(data)), nil
}

// ParseValue checks that text is one JSON value, and returns it.
func ParseValue(text string) (v Value, err error) {
	err = Unmarshal([]byte(text), &v)
	return v, err
}

// NullValue returns the JSON null.
func NullValue() Value { return rawValue("null") }

// Kind returns the JSON type of v.
func (v Value) Kind() Kind {
	if v.IsZero() {
		return KindAbsent
	}
	return Kind(jsonscan.KindOf(v.raw.JSON[0]))
}

// IsZero reports whether v is absent.
func (v Value) IsZero() bool { return v.raw == nil }

// IsNull reports whether v is an explicit null.
func (v Value) IsNull() bool { return v.Kind() == KindNull }

// String returns the JSON text of v, or "<absent>". For the content of a JSON string without its
// quotes, use [Value.AsString].
func (v Value) String() string {
	if v.IsZero() {
		return "<absent>"
	}
	return v.raw.JSON
}

// Decode reads v into what target points to. An absent v is read as null.
func (v Value) Decode(target any) error { return v.raw.Decode(target) }

// AsString returns a string's content, or the text of a number or a boolean.
func (v Value) AsString() (string, error) { return valueAs[string](v) }

// AsInt64 returns a whole number exactly.
func (v Value) AsInt64() (int64, error) { return valueAs[int64](v) }

// AsFloat64 returns the float64 nearest to a number.
func (v Value) AsFloat64() (float64, error) { return valueAs[float64](v) }

// AsDecimal returns the digits of a number.
func (v Value) AsDecimal() (Decimal, error) { return valueAs[Decimal](v) }

// AsBool returns a boolean.
func (v Value) AsBool() (bool, error) { return valueAs[bool](v) }

// AsTime returns the time that a string holds.
func (v Value) AsTime() (time.Time, error) { return valueAs[time.Time](v) }

// AsArray returns the items of an array, or nil for null.
func (v Value) AsArray() ([]Value, error) { return valueAs[[]Value](v) }

// AsObject returns the fields of an object, or nil for null.
func (v Value) AsObject() (map[string]Value, error) { return valueAs[map[string]Value](v) }

func valueAs[T any](v Value) (result T, err error) {
	err = v.Decode(&result)
	return result, err
}

// MarshalJSON writes null if v is absent. Use omitzero to leave an absent field out.
func (v Value) MarshalJSON() ([]byte, error) { return []byte(v.raw.Text()), nil }

// UnmarshalJSON keeps a copy of data.
func (v *Value) UnmarshalJSON(data []byte) error { return Unmarshal(data, v) }
