package oracle

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"

	"github.com/sturdy/sturdy/runtime/source"
)

// A client is a generated client together with the in-memory transport that serves it.
type client struct {
	io.Closer
	value reflect.Value

	response fakeResponse
	// request and body are what the last call sent, if it sent anything.
	request *http.Request
	body    []byte
}

type fakeResponse struct {
	status int
	media  string
	body   []byte
}

func connect(s Subject) (*client, error) {
	c := &client{}
	cfg := source.Config{BaseURL: "https://oracle.invalid", OperationServers: map[string]string{}}
	for _, m := range s.Methods {
		if m.Descriptor.Server != "" {
			cfg.OperationServers[m.Descriptor.Server] = cfg.BaseURL
		}
	}
	cfg.MaxRetries, cfg.MaxPauseMs, cfg.CircuitBreakerEnabled, cfg.AdaptiveConcurrency = new(0), new(0), new(false), new(false)
	out := reflect.ValueOf(s.New).Call([]reflect.Value{reflect.ValueOf(cfg), reflect.ValueOf(source.WithTransport(c))})
	if err, failed := out[1].Interface().(error); failed {
		return nil, err
	}
	c.value, c.Closer = out[0], out[0].Interface().(io.Closer)
	return c, nil
}

func (c *client) RoundTrip(req *http.Request) (_ *http.Response, err error) {
	c.request = req
	if req.Body != nil {
		defer req.Body.Close()
		if c.body, err = io.ReadAll(req.Body); err != nil {
			return nil, err
		}
	}
	return &http.Response{
		StatusCode: c.response.status, Header: http.Header{"Content-Type": {c.response.media}}, Request: req,
		Body: io.NopCloser(bytes.NewReader(c.response.body)), ContentLength: int64(len(c.response.body)),
	}, nil
}

// call returns a method's result, a stream's first item, or a download's bytes. It returns the zero
// Value if the method has no result.
func (c *client) call(method, params reflect.Value, r fakeResponse) (result reflect.Value, err error) {
	c.response, c.request, c.body = r, nil, nil
	out := method.Call([]reflect.Value{reflect.ValueOf(context.Background()), params})
	failure := out[len(out)-1]
	switch {
	case failure.Kind() == reflect.Func:
		for result, failure = range out[0].Seq2() {
			break
		}
	case len(out) > 1:
		result = out[0]
	}
	if err, failed := failure.Interface().(error); failed && !errors.Is(err, source.ErrPartial) {
		return result, err
	}
	if !result.IsValid() {
		return result, nil
	}
	result = successOf(result)
	if download, ok := result.Interface().(io.ReadCloser); ok {
		defer download.Close()
		data, err := io.ReadAll(download)
		return reflect.ValueOf(data), err
	}
	return result, nil
}

// successOf takes a result struct with a field for each status, and returns the field that is set.
func successOf(result reflect.Value) reflect.Value {
	s := reflect.Indirect(result)
	if s.Kind() != reflect.Struct || s.NumField() == 0 || s.Type().Field(0).Name != "StatusCode" || s.Type().Field(0).Tag != "" {
		return result
	}
	for i := 1; i < s.NumField()-1; i++ {
		if !s.Field(i).IsNil() {
			return s.Field(i)
		}
	}
	return s.Field(1)
}
