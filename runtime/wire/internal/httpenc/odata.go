package httpenc

import (
	"reflect"
	"time"

	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
)

// literal returns a key, or a parameter of an OData function, as a literal of its Edm type.
func (p *parameter) literal(v reflect.Value, o codec.Options) (jsonValue, error) {
	if t, isTime := reflect.TypeAssert[time.Time](v); isTime && p.edm.IsTime() {
		text, err := p.edm.TimeLiteral(o.ODataVersion(), t)
		return textValue(text), err
	}
	plain, err := encodeText(v, o, false)
	if err != nil || !plain.defined() {
		return plain, err
	}
	text, err := p.edm.Literal(o.ODataVersion(), string(plain.text))
	return textValue(text), err
}
