package source

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"

	"github.com/sturdy/sturdy/runtime/internal/signin"
	"github.com/sturdy/sturdy/runtime/wire"
)

// receive reads a success into what result points to, which is nil for an
// operation without one.
func (k *call) receive(result any) error {
	err := k.read(result)
	if err != nil && result != nil {
		reflect.ValueOf(result).Elem().SetZero()
	}
	if err == nil && k.signer != nil && signin.IsPage(k.Response) {
		k.signer.Served()
	}
	if k.Response.StatusCode == http.StatusMultiStatus {
		err = errors.Join(ErrPartial, err)
	}
	if err == nil {
		err = k.captureHeaders()
	}
	if err != nil {
		return k.fail(err)
	}
	return nil
}

// contentType is Header.Get without the work of making a name canonical.
func (k *call) contentType() string {
	if values := k.Response.Header["Content-Type"]; len(values) > 0 {
		return values[0]
	}
	return ""
}

func (k *call) captureHeaders() error {
	if k.options.headers == nil {
		return nil
	}
	return k.conn.wire.DecodeHeaders(k.Response.Header, k.options.headers)
}

func (k *call) read(result any) error {
	declared := k.declared()
	if declared != nil && declared.streams() {
		body, err := k.stream()
		if err == nil {
			*k.destination(result, declared).(*io.ReadCloser) = body
		}
		return err
	}
	if err := k.buffer(); err != nil {
		return err
	}
	if err := k.refuseSignInPage(k.Body); err != nil {
		return err
	}
	if err := k.reportedFailure(declared); err != nil && k.Response.StatusCode != http.StatusMultiStatus {
		return err
	}
	if declared == nil || declared.Media == "" {
		return k.readNothing(result, declared)
	}
	if len(k.Body) == 0 && declared.Format != wire.FormatText || k.Response.StatusCode == http.StatusNoContent {
		return k.readNothing(result, nil)
	}
	into := k.destination(result, declared)
	if err := k.decode(declared, into); err != nil {
		return err
	}
	if v := reflect.ValueOf(into).Elem(); !declared.Nullable && v.Kind() == reflect.Pointer && v.IsNil() {
		return errors.New("the answer is null, where the description declares a value")
	}
	return nil
}

func (k *call) decode(declared *Response, into any) error {
	options := k.conn.wire
	options.Envelope = declared.Envelope
	return options.DecodeBody(declared.Format, k.contentType(), k.Body, into)
}

// untyped reads the answer with all its members, declared or not.
func (k *call) untyped(declared *Response) (body wire.Value, err error) {
	if declared == nil || declared.Format != wire.FormatJSON && !declared.isAllText() {
		declared = &Response{Format: wire.FormatJSON}
	}
	err = k.decode(declared, &body)
	return body, err
}

// declared returns the description of the answer. A success of another status than
// was declared, such as 201 for 200, is read as the one with content.
func (k *call) declared() *Response {
	if r := k.op.response(k.Response.StatusCode); r != nil {
		return r
	}
	if i := slices.IndexFunc(k.op.Responses, func(r Response) bool { return r.Media != "" && r.Field == "" }); i >= 0 {
		return &k.op.Responses[i]
	}
	return nil
}

// buffer reads an answer that came as a stream because another status is one.
func (k *call) buffer() (err error) {
	if !k.op.plan.Load().stream {
		return nil
	}
	defer k.Response.Body.Close()
	k.Body, err = k.conn.readAll(k.Response.Body)
	return err
}

// readNothing handles a success whose content is absent or not declared. Unless
// the description allows for that, a caller would take the zero result for data.
func (k *call) readNothing(result any, declared *Response) error {
	if info := k.options.info; info != nil {
		info.Body = bytes.Clone(k.Body)
	}
	if result == nil {
		return nil
	}
	if slices.ContainsFunc(k.op.Responses, func(r Response) bool { return r.Field != "" }) {
		if declared == nil && len(k.Body) > 0 {
			return errors.New("the description does not say what this status holds")
		}
		k.resultStruct(result)
		return nil
	}
	if declared != nil {
		return nil
	}
	if k.Response.StatusCode == http.StatusNoContent || k.op.response(k.Response.StatusCode) == nil {
		kind := reflect.TypeOf(result).Elem().Kind()
		if k.Response.StatusCode == http.StatusNoContent && (kind == reflect.Slice || kind == reflect.Map) ||
			slices.ContainsFunc(k.op.Responses, func(r Response) bool { return r.Status[0] == '2' && r.Media == "" }) {
			return nil
		}
	}
	return errors.New("the answer has no content, where the description declares some")
}

// destination returns a pointer to where the content goes.
func (k *call) destination(result any, declared *Response) any {
	if declared.Field == "" {
		return result
	}
	return k.resultStruct(result).FieldByName(declared.Field).Addr().Interface()
}

func (k *call) resultStruct(result any) reflect.Value {
	pointer := reflect.ValueOf(result).Elem()
	pointer.Set(reflect.New(pointer.Type().Elem()))
	pointer.Elem().FieldByName("StatusCode").SetInt(int64(k.Response.StatusCode))
	return pointer.Elem()
}
