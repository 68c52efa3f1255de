package jsonscan

// Kind is the type of a JSON value.
type Kind uint8

// The kinds of JSON value. KindAbsent stands for no value.
const (
	KindAbsent Kind = iota
	KindNull
	KindBool
	KindNumber
	KindString
	KindArray
	KindObject
)

// KindOf returns the kind of the value that starts with the given byte.
func KindOf(first byte) Kind { return kinds[first] ^ KindNumber }

// kinds is stored relative to KindNumber, which is the kind for every byte that is not listed.
var kinds = [256]Kind{
	'n': KindNull ^ KindNumber, 't': KindBool ^ KindNumber, 'f': KindBool ^ KindNumber,
	'"': KindString ^ KindNumber, '[': KindArray ^ KindNumber, '{': KindObject ^ KindNumber,
}

// IsNested reports whether k is an array or an object.
func (k Kind) IsNested() bool { return k >= KindArray }

// String returns the name that JSON Schema has for the kind, or "absent".
func (k Kind) String() string {
	if k > KindObject {
		return "invalid"
	}
	return [...]string{"absent", "null", "boolean", "number", "string", "array", "object"}[k]
}
