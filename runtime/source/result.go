package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/internal/mediatype"
	"github.com/sturdy/sturdy/runtime/wire"
)

// receive reads a success into what result points to, which is nil for an
// operation without one.
func (c *call) receive(result any) error {
	err := c.read(result)
	if err != nil && result != nil {
		reflect.ValueOf(result).Elem().SetZero()
	}
	if err == nil && c.conn.api.ODataMetadata {
		c.keepETag(result)
	}
	if err == nil {
		err = c.captureHeaders()
	}
	if partial := c.Class.Reason; partial != nil {
		if errors.Is(partial, errNestedCut) {
			err = nil // the link is what failed to decode, and to relax its field would not help
		}
		return c.fail(errors.Join(partial, err))
	}
	if err != nil {
		return c.fail(c.afterWrite(err))
	}
	return nil
}

// afterWrite adds ErrUnreadableResult to the error of a write that succeeded, so that the
// caller does not repeat it. Fetching a page is not a write, even with POST.
func (c *call) afterWrite(err error) error {
	if isRead(c.op.Method) || c.page != nil || !isSuccess(c.Class.Status) || errors.Is(err, ErrNotFinished) || errors.Is(err, ErrOutcomeUnknown) {
		return err
	}
	return errors.Join(ErrUnreadableResult, err)
}

// checkReadable refuses a truncated or still compressed body, which could pass for text or a file.
func (c *call) checkReadable(stream bool) error {
	if !isSuccess(c.Response.StatusCode) { // a rule has made it a success
		if c.Truncated {
			return errors.New("the body did not arrive whole, or is over MaxErrorBodyBytes")
		}
		if stream {
			c.Response.Body = io.NopCloser(bytes.NewReader(bytes.Clone(c.Body)))
		}
	}
	values := c.Response.Header["Content-Encoding"]
	if values == nil || c.Response.StatusCode == http.StatusNoContent || !stream && len(c.Body) == 0 {
		return nil
	}
	// Servers send the last three by mistake.
	if name := strings.ToLower(strings.Join(values, ", ")); !slices.Contains([]string{"", "identity", "none", "utf-8", "utf8"}, name) {
		return fmt.Errorf("the response has the Content-Encoding %.40q, which cannot be read", name)
	}
	return nil
}

func (c *call) captureHeaders() error {
	if c.options.headers == nil {
		return nil
	}
	return c.conn.wire.DecodeHeaders(c.Response.Header, c.options.headers)
}

func (c *call) read(result any) error {
	declared := c.declared()
	if declared != nil && declared.streams() {
		*c.destination(result, declared).(*io.ReadCloser) = &download{c}
		return nil
	}
	if err := c.buffer(); err != nil {
		return err
	}
	if declared == nil || declared.Media == "" {
		return c.readNothing(result, declared)
	}
	if len(c.Body) == 0 && declared.Format != wire.FormatText || c.Response.StatusCode == http.StatusNoContent {
		if declared.Optional && declared.Field == "" {
			return nil
		}
		return c.readNothing(result, nil)
	}
	into := c.destination(result, declared)
	if err := c.decode(declared, into); err != nil {
		return err
	}
	if v := reflect.ValueOf(into).Elem(); !declared.Nullable && v.Kind() == reflect.Pointer && v.IsNil() {
		return c.noResult("the response is null, but the spec declares a value")
	}
	return nil
}

func (c *call) decode(declared *Response, into any) error {
	if declared.Wrapper != "" {
		if wrapped, err := c.decodeWrapped(declared, into); wrapped {
			return err
		}
	}
	options := c.conn.wire
	options.Envelope = declared.Envelope
	return options.DecodeBody(declared.Format, fullContentType(c.Response), c.Body, into)
}

// decodeUntyped reads a body with all its fields, declared or not. Declared may be nil.
func decodeUntyped(options wire.Options, declared *Response, contentType string, body []byte) (value wire.Value, err error) {
	options.Envelope = declared != nil && declared.Envelope
	err = options.DecodeBody(untypedFormat(declared, mediatype.Base(contentType)), contentType, body, &value)
	return value, err
}

func untypedFormat(declared *Response, media string) wire.Format {
	switch {
	case declared != nil && declared.isAllText():
		return declared.Format
	case mediatype.IsXML(media):
		return wire.FormatXML
	}
	return wire.FormatJSON
}

// status returns the response's status, or 200 for an error that a rule has made a success.
func (c *call) status() int {
	if isSuccess(c.Response.StatusCode) {
		return c.Response.StatusCode
	}
	return http.StatusOK
}

func (c *call) declared() *Response { return c.op.declared(c.status()) }

// buffer reads the body if it was left unread because another of the operation's responses is a stream.
func (c *call) buffer() (err error) {
	if !c.op.plan.Load().stream {
		return nil
	}
	defer c.Response.Body.Close()
	limit := c.conn.maxBytes
	if c.Body, err = io.ReadAll(io.LimitReader(c.Response.Body, limit+1)); int64(len(c.Body)) > limit {
		return fmt.Errorf("%w: it is over MaxResponseBytes, %d", ErrTooLarge, limit)
	}
	return err
}

// readNothing handles a success whose content is absent or not declared. Unless the spec allows
// for that, it is an error, because a caller would mistake the zero result for data.
func (c *call) readNothing(result any, declared *Response) error {
	if info := c.options.info; info != nil {
		info.Body = bytes.Clone(c.Body)
	}
	if result == nil {
		return nil
	}
	if slices.ContainsFunc(c.op.Responses, func(r Response) bool { return r.Field != "" }) {
		if declared == nil && len(c.Body) > 0 {
			return errors.New("the spec does not say what this status holds")
		}
		c.resultStruct(result)
		return nil
	}
	if declared != nil {
		return nil
	}
	if c.Response.StatusCode == http.StatusNoContent || c.op.response(c.status()) == nil {
		kind := reflect.TypeOf(result).Elem().Kind()
		if c.Response.StatusCode == http.StatusNoContent && (kind == reflect.Slice || kind == reflect.Map) ||
			slices.ContainsFunc(c.op.Responses, func(r Response) bool { return r.Status[0] == '2' && r.Media == "" }) {
			return nil
		}
	}
	return c.noResult("the response has no content, but the spec declares some")
}

func (c *call) noResult(problem string) error {
	return &noResultError{fmt.Sprintf(`%s; to accept it, add "%s: optional" under relax in sturdy.yaml`, problem, c.op.Name)}
}

// A noResultError reports a success that is null or empty where the spec promises a value.
type noResultError struct{ text string }

func (e *noResultError) Error() string        { return e.text }
func (e *noResultError) Is(target error) bool { return target == ErrNoResult }

// destination returns a pointer to where the content goes.
func (c *call) destination(result any, declared *Response) any {
	if declared.Field == "" {
		return result
	}
	return c.resultStruct(result).FieldByName(declared.Field).Addr().Interface()
}

func (c *call) resultStruct(result any) reflect.Value {
	pointer := reflect.ValueOf(result).Elem()
	pointer.Set(reflect.New(pointer.Type().Elem()))
	pointer.Elem().FieldByName("StatusCode").SetInt(int64(c.Response.StatusCode))
	return pointer.Elem()
}
