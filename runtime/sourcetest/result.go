package sourcetest

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/internal/mediatype"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

const jsonMedia = "application/json"

// successResponse returns a response that the client will decode to the given result.
func successResponse(op *source.Operation, result reflect.Value, reply Reply) (r response, err error) {
	if r.header, err = reply.header(); err != nil {
		return r, err
	}
	var declared source.Response
	r.status, declared, result = selectResponse(op, result, reply.Status)
	if declared.Media == "" {
		return r, nil
	}
	media, err := r.encode(declared, result)
	if r.header["Content-Type"] == nil {
		r.header.Set("Content-Type", media)
	}
	return r, err
}

// selectResponse returns the status for a result, its declaration in the spec, and the body value.
func selectResponse(op *source.Operation, result reflect.Value, status int) (int, source.Response, reflect.Value) {
	successes := slices.DeleteFunc(slices.Clone(op.Responses), func(r source.Response) bool { return r.Status[0] != '2' })
	isStruct := slices.ContainsFunc(successes, func(r source.Response) bool { return r.Field != "" }) && !result.IsNil()
	if isStruct {
		status = cmp.Or(status, int(result.Elem().FieldByName("StatusCode").Int()))
	}
	contentOf := func(r source.Response) reflect.Value {
		if isStruct && r.Field != "" {
			return result.Elem().FieldByName(r.Field)
		}
		return result
	}
	if declared := op.Declared(status); status != 0 && declared != nil {
		return status, *declared, contentOf(*declared)
	}

	// A non-nil result uses the first success that has a body. A nil result uses the first success
	// without a body, or else is sent as an empty list or null.
	i := slices.IndexFunc(successes, func(r source.Response) bool { return r.Media != "" && !isNil(contentOf(r)) })
	if i < 0 {
		i = slices.IndexFunc(successes, func(r source.Response) bool { return r.Media == "" })
	}
	if len(successes) == 0 {
		return cmp.Or(status, http.StatusNoContent), source.Response{}, result
	}
	declared := successes[max(i, 0)]
	code, _ := strconv.Atoi(strings.ReplaceAll(declared.Status, "X", "0"))
	return cmp.Or(status, code), declared, contentOf(declared)
}

func isNil(v reflect.Value) bool {
	nilable := []reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Func}
	return slices.Contains(nilable, v.Kind()) && v.IsNil()
}

// encode sets the response's body, and returns its media type.
func (r *response) encode(declared source.Response, content reflect.Value) (media string, err error) {
	media = declared.Media
	if strings.Contains(media, "*") {
		media = "application/octet-stream"
	}
	switch declared.Format {
	case wire.FormatLines:
		r.items = encodeItems(content, encodeLine)
	case wire.FormatEvents:
		r.items = encodeItems(content, encodeEvent)
	case wire.FormatBinary:
		if download, ok := content.Interface().(io.ReadCloser); ok {
			r.body, err = io.ReadAll(download)
			err = errors.Join(err, download.Close())
		}
	case wire.FormatText:
		r.body, err = encodeText(content)
	default:
		// The runtime can encode XML and forms only for requests, which omit read-only fields. JSON is
		// sent instead, and the client accepts it.
		if !mediatype.IsJSON(media) {
			media = jsonMedia
		}
		r.body, err = wire.Marshal(content.Interface())
	}
	return media, err
}

func encodeText(content reflect.Value) ([]byte, error) {
	if content.Kind() == reflect.String {
		return []byte(content.String()), nil
	}
	value, err := wire.ValueOf(content.Interface())
	if err != nil {
		return nil, err
	}
	text, err := value.AsString()
	return []byte(text), err
}
