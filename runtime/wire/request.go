package wire

import (
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"sync"
)

// NoCompare is the type of a blank field that keeps a generated struct from being
// compared with ==, so that the struct can gain a slice without breaking a caller.
type NoCompare [0]func()

// Request is what the inputs of an operation make of an HTTP request. Only the
// runtime uses it.
type Request struct {
	// Path and Query are escaped. Query has no "?".
	Path, Query string
	// Header is never nil and belongs to the caller. It holds Content-Type and Cookie.
	Header http.Header
	// Body is nil if there is none. Closing it never closes a reader of the user's.
	Body io.ReadCloser
	// GetBody returns the body anew, and is nil if that cannot be done. Its bodies
	// and Body may be read at the same time.
	GetBody func() (io.ReadCloser, error)
	// ContentLength is -1 if it is unknown.
	ContentLength int64
	// Keyed reports that the request carries an idempotency key.
	Keyed bool
}

// RequestPlan encodes the requests of one operation, and is safe for concurrent
// use. Only the runtime uses it.
type RequestPlan struct {
	pointer reflect.Type // to the params struct
	path    template
	pairs   []literalPair // the query that the path template holds
	query   []*input
	headers []*input
	cookies []*input
	bodies  []*bodyInput
}

// PlanRequest reads the tags of a params struct against the operation's path,
// which may hold a query but no fragment. Only the runtime calls it.
func PlanRequest(pathTemplate string, params reflect.Type) (*RequestPlan, error) {
	if params == nil || params.Kind() != reflect.Struct {
		return nil, fmt.Errorf("the parameters of %s are a %v, not a struct", pathTemplate, params)
	}
	p := &RequestPlan{pointer: reflect.PointerTo(params)}
	var inputs [inCookie + 1][]*input
	for field := range params.Fields() {
		if !field.IsExported() {
			continue
		}
		if _, ok := field.Tag.Lookup("body"); ok {
			body, err := planBody(field)
			if err != nil {
				return nil, err
			}
			p.bodies = append(p.bodies, body)
		} else if in, err := planInput(field); err != nil {
			return nil, err
		} else if in != nil {
			inputs[in.at] = append(inputs[in.at], in)
		}
	}
	p.headers, p.cookies = inputs[inHeader], inputs[inCookie]

	path, query, _ := strings.Cut(pathTemplate, "?")
	var err error
	if p.path, err = parseTemplate(path, pathBytes, inputs[inPath]); err == nil {
		err = p.planQuery(query, inputs[inPath], inputs[inQuery])
	}
	if err != nil {
		return nil, fmt.Errorf("path %s: %w", pathTemplate, err)
	}
	return p, nil
}

// requestEncoder holds the state of one call of Encode.
type requestEncoder struct {
	options Options
	params  reflect.Value // the struct, or invalid for a nil one
	buf     []byte        // the text being built
	scratch []byte        // the value being read
}

var requestEncoders = sync.Pool{New: func() any {
	return &requestEncoder{buf: make([]byte, 0, 512), scratch: make([]byte, 0, 256)}
}}

// field returns the invalid reflect.Value when there are no params.
func (e *requestEncoder) field(index int) reflect.Value {
	if !e.params.IsValid() {
		return e.params
	}
	return e.params.Field(index)
}

func isUnset(field reflect.Value) bool { return !field.IsValid() || field.IsZero() }

// Encode takes a pointer to the params struct, which may be nil when no input is
// required. It reads nothing from an upload that cannot be read again.
func (p *RequestPlan) Encode(params any, o Options) (Request, error) {
	var fields reflect.Value
	if params != nil {
		if reflect.TypeOf(params) != p.pointer {
			return Request{}, fmt.Errorf("the parameters are a %T, not a %s", params, p.pointer)
		}
		fields = reflect.ValueOf(params).Elem()
	}
	e := requestEncoders.Get().(*requestEncoder)
	e.options, e.params = o, fields
	r := Request{Header: http.Header{}}
	err := p.encode(e, &r)
	e.params = reflect.Value{}
	requestEncoders.Put(e)
	if err != nil {
		return Request{}, err
	}
	return r, nil
}

func (p *RequestPlan) encode(e *requestEncoder, r *Request) error {
	target, err := p.path.append(e.buf[:0], e)
	if err != nil {
		return err
	}
	pathEnd := len(target)
	if target, err = p.appendQuery(target, e); err != nil {
		return err
	}
	text := string(target)
	r.Path, r.Query = text[:pathEnd], strings.TrimPrefix(text[pathEnd:], "&")

	if err := p.setHeaders(e, r); err != nil {
		return err
	}
	if err := p.setCookies(e, r.Header); err != nil {
		return err
	}
	return p.setBody(e, r)
}
