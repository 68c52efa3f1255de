// Package httpenc turns the params struct of an operation into the path, query, headers and body
// of a request. Values are first encoded as JSON and then converted, so that every format leaves
// out, fills in and formats the same things. It may import any package under wire/internal except
// httpdec.
package httpenc

import (
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
)

// Request holds the parts of an HTTP request that come from an operation's parameters.
type Request struct {
	// Path and Query are escaped. Query has no "?".
	Path, Query string
	// Header is never nil and belongs to the caller. It includes Content-Type and Cookie.
	Header http.Header
	// Body is nil if there is none. Closing it never closes a reader that the user passed in.
	Body io.ReadCloser
	// GetBody returns a new copy of Body, and is nil if the body cannot be read again. The copies
	// and Body may be read at the same time.
	GetBody func() (io.ReadCloser, error)
	// ContentLength is -1 if it is unknown.
	ContentLength int64
	// Keyed reports whether the request has an idempotency key.
	Keyed bool
}

// Plan encodes the requests of one operation. It is safe for concurrent use.
type Plan struct {
	paramsType              reflect.Type // a pointer to the params struct
	path                    template
	literalPairs            []literalPair
	query, headers, cookies []*parameter
	bodies                  []*bodyField
}

// NewPlan matches the tags of a params struct with the operation's path, which may have a query
// but no fragment.
func NewPlan(pathTemplate string, params reflect.Type) (*Plan, error) {
	if params == nil || params.Kind() != reflect.Struct {
		return nil, fmt.Errorf("the parameters of %s are a %v, not a struct", pathTemplate, params)
	}
	p := &Plan{paramsType: reflect.PointerTo(params)}
	byLocation := map[location][]*parameter{}
	for field := range params.Fields() {
		if !field.IsExported() {
			continue
		}
		if _, ok := field.Tag.Lookup("body"); ok {
			body, err := newBodyField(field)
			if err != nil {
				return nil, err
			}
			p.bodies = append(p.bodies, body)
		} else if param, err := newParameter(field); err != nil {
			return nil, err
		} else if param != nil {
			byLocation[param.in] = append(byLocation[param.in], param)
		}
	}
	p.headers, p.cookies = byLocation[inHeader], byLocation[inCookie]

	path, query, _ := strings.Cut(pathTemplate, "?")
	var err error
	if p.path, err = parseTemplate(path, pathBytes, byLocation[inPath]); err == nil {
		err = p.planQuery(query, byLocation[inPath], byLocation[inQuery])
	}
	if err != nil {
		return nil, fmt.Errorf("path %s: %w", pathTemplate, err)
	}
	return p, nil
}

// call holds the arguments of one call of Encode.
type call struct {
	options codec.Options
	params  reflect.Value // the params struct, or the invalid value if the pointer is nil
}

// field returns a field of the params struct, or the invalid value if there is no struct.
func (c call) field(index int) reflect.Value {
	if !c.params.IsValid() {
		return c.params
	}
	return c.params.Field(index)
}

func isUnset(field reflect.Value) bool { return !field.IsValid() || field.IsZero() }

// Encode takes a pointer to the params struct, which may be nil if no parameter is required.
// It does not consume an upload.
func (p *Plan) Encode(params any, o codec.Options) (Request, error) {
	if params != nil && reflect.TypeOf(params) != p.paramsType {
		return Request{}, fmt.Errorf("the parameters are a %T, not a %s", params, p.paramsType)
	}
	c, r := call{o, reflect.Indirect(reflect.ValueOf(params))}, Request{Header: http.Header{}}
	for _, set := range [...]func(call, *Request) error{p.setPath, p.setQuery, p.setHeaders, p.setCookies, p.setBody} {
		if err := set(c, &r); err != nil {
			return Request{}, err
		}
	}
	return r, nil
}
