package schema

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
)

// Accepts lists the kinds of JSON that a type accepts, looking through its pointers, Nullables
// and unions. XML, forms and headers hold only text, so their readers need it to know whether 1
// is a number and whether a single element is a list.
type Accepts struct {
	Type *Type

	Text, Number, Boolean bool
	Time, Base64          bool
	Formatted             bool         // a string with a syntax, such as a date
	Custom                reflect.Type // a type with its own UnmarshalJSON, which may read any kind
	Anything              bool

	List    *Type    // a slice or a tuple, or nil
	Objects []*Model // objects and maps
}

var (
	anyValue = &Type{Kind: Value}
	// AnyObject describes an object about whose fields the spec says nothing.
	AnyObject = (&Type{Kind: Map, Elem: anyValue}).Model()
)

// AcceptedBy returns what the type of target accepts.
func AcceptedBy(target any) *Accepts { return Of(reflect.TypeOf(target)).Accepts() }

// Accepts returns the kinds of JSON that t accepts.
func (t *Type) Accepts() *Accepts {
	t.acceptsOnce.Do(func() {
		t.accepts = &Accepts{Type: t}
		t.accepts.add(t, nil)
	})
	return t.accepts
}

// add records one type that a value may have. The unions around that type are passed to end cycles.
func (a *Accepts) add(t *Type, unions []*Type) {
	switch t = t.Content(); t.Kind {
	case String:
		a.Text = true
	case Bool:
		a.Boolean = true
	case Int, Uint, Float, Decimal:
		a.Number = true
	case Time, Date:
		a.Formatted, a.Time = true, a.Time || t.Kind == Time
	case Bytes:
		a.Base64 = true
	case Slice, Tuple:
		a.List = t
	case Map, Object:
		a.Objects = append(a.Objects, t.Model())
	case Union:
		if !slices.Contains(unions, t) {
			for _, variant := range t.Model().Fields {
				a.add(variant.Type, append(unions, t))
			}
		}
	case Custom:
		switch reflect.New(t.Go).Interface().(type) {
		case json.Unmarshaler:
			a.Custom = t.Go
		case encoding.TextUnmarshaler:
			a.Formatted = true
		default:
			a.Anything = true
		}
	default:
		a.Anything = true
	}
}

// Scalar reports whether some accepted value is neither an object nor a list.
func (a *Accepts) Scalar() bool {
	return a.Text || a.Number || a.Boolean || a.Base64 || a.Formatted || a.Anything || a.Custom != nil
}

// Nested reports whether some accepted value is an object or a list.
func (a *Accepts) Nested() bool { return a.Anything || a.List != nil || len(a.Objects) > 0 }

// OnlyList reports whether every accepted value is a list.
func (a *Accepts) OnlyList() bool { return a.List != nil && !a.Scalar() && len(a.Objects) == 0 }

// Item returns what item i of the list accepts, which is anything if no list is declared.
func (a *Accepts) Item(i int) *Accepts {
	switch {
	case a.List == nil:
		return anyValue.Accepts()
	case a.List.Kind == Slice:
		return a.List.Elem.Accepts()
	case i < len(a.List.Model().Fields):
		return a.List.Model().Fields[i].Type.Accepts()
	}
	return a.List.Model().Extra.Type.Elem.Accepts()
}
