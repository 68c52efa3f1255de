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
func KindOf(first byte) Kind {
	switch first {
	case 'n':
		return KindNull
	case 't', 'f':
		return KindBool
	case '"':
		return KindString
	case '[':
		return KindArray
	case '{':
		return KindObject
	}
	return KindNumber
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
