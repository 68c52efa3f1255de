package httpenc

import (
	"reflect"

	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
	"github.com/sturdy/sturdy/runtime/wire/internal/unionrule"
)

// jsonValue is an encoded value, or a part of one, that is being converted to another format.
type jsonValue struct {
	name string // its key, if it is a field of an object
	kind jsonscan.Kind
	text []byte // the content of a string, or the JSON of any other value
	json []byte
	// list, if set, holds the items of an array in place of text and json. Only a style can send it.
	list *layout.TextList
}

func textValue(text string) jsonValue {
	return jsonValue{kind: jsonscan.KindString, text: []byte(text)}
}

// parseJSON takes valid JSON without leading white space.
func parseJSON(json []byte) (v jsonValue, err error) {
	v = jsonValue{kind: jsonscan.KindOf(json[0]), text: json, json: json}
	if v.kind == jsonscan.KindString {
		v.text, err = (&jsonscan.Scanner{Data: json}).Text() // v keeps the scanner's scratch buffer
	}
	return v, err
}

// encodeJSON encodes v for conversion to another format. There, times are always RFC 3339.
func encodeJSON(v reflect.Value, o codec.Options, quoted bool) (jsonValue, error) {
	o.ODataDates = false
	json, err := o.RequestEncoder().Append(nil, interfaceOf(v), quoted)
	if err != nil {
		return jsonValue{}, err
	}
	return parseJSON(json)
}

// encodeText is like encodeJSON, but takes a string as it is, even if it is not valid UTF-8.
func encodeText(v reflect.Value, o codec.Options, quoted bool) (jsonValue, error) {
	if schema.Of(v.Type()).Kind == schema.String {
		return textValue(v.String()), nil
	}
	return encodeJSON(v, o, quoted)
}

// interfaceOf prefers a pointer to v, which avoids a copy and has all the type's methods.
func interfaceOf(v reflect.Value) any {
	if v.CanAddr() {
		return v.Addr().Interface()
	}
	return v.Interface()
}

// defined reports whether v is neither absent nor null. As in RFC 6570, only such a value is sent.
func (v jsonValue) defined() bool { return v.kind > jsonscan.KindNull }

func (v jsonValue) isObject() bool { return v.kind == jsonscan.KindObject }
func (v jsonValue) isArray() bool  { return v.kind == jsonscan.KindArray }

// asString returns a string whose content is the JSON of v.
func (v jsonValue) asString() jsonValue {
	return jsonValue{name: v.name, kind: jsonscan.KindString, text: v.json}
}

// items returns the defined items of an array, or else v as the only item.
func (v jsonValue) items() ([]jsonValue, error) {
	if !v.isArray() {
		return []jsonValue{v}, nil
	}
	return v.definedChildren()
}

// modelOf returns the object, of those that the declared type accepts, that these fields belong to.
func modelOf(fields []jsonValue, declared *schema.Accepts) *schema.Model {
	if len(declared.Objects) == 1 {
		return declared.Objects[0]
	}
	match := func(i int, f *schema.Field) ([]byte, bool) { return fields[i].text, fields[i].name == f.Name }
	return unionrule.TextObject{Len: len(fields), Match: match}.ChooseModel(declared)
}
