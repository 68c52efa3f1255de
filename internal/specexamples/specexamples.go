// Package specexamples counts how many of the specs' own examples their compiled clients can read.
// The command in run links it with those clients, after sturdy probe has corrected them.
package specexamples

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/source"
)

// A Client is a generated client with the examples of its spec.
type Client struct {
	Spec string
	// New is the client's constructor, and Operations are its descriptors by method and path.
	New        any
	Operations map[string][]*source.Operation
	// Examples is a file with the JSON of a []corpus.Example.
	Examples string
}

type example struct {
	Operation, Media, Body string
	Status                 int
}

// Main prints each example that its client cannot read, and exits with 1 if they are over 1%.
func Main(clients []Client) {
	total, unreadable := 0, 0
	for _, c := range clients {
		var examples []example
		data, err := os.ReadFile(c.Examples)
		if err := errors.Join(err, json.Unmarshal(data, &examples)); err != nil {
			log.Fatal(err)
		}
		for _, e := range examples {
			if err := c.read(e); err != nil {
				fmt.Printf("%s: %s %d: %.300v\n", c.Spec, e.Operation, e.Status, err)
				unreadable++
			}
		}
		total += len(examples)
	}
	share := 100 * float64(total-unreadable) / float64(total)
	if fmt.Printf("after one round, the compiled clients read %d of %d examples (%.2f%%)\n", total-unreadable, total, share); share < 99 {
		os.Exit(1)
	}
}

func (e example) RoundTrip(*http.Request) (*http.Response, error) {
	header := http.Header{"Content-Type": {e.Media}}
	return &http.Response{StatusCode: e.Status, Header: header, ContentLength: -1, Body: io.NopCloser(strings.NewReader(e.Body))}, nil
}

// read runs the client's own descriptor and result type. It leaves the params out, since an example
// has none.
func (c Client) read(e example) error {
	ops := c.Operations[e.Operation]
	if ops == nil {
		return errors.New("the client has no such operation")
	}
	op := ops[max(0, slices.IndexFunc(ops, func(op *source.Operation) bool {
		return slices.ContainsFunc(op.Responses, func(r source.Response) bool { return strings.HasPrefix(r.Media, e.Media) })
	}))]
	op.Path, op.Server = "/", ""
	cfg := source.Config{BaseURL: "https://examples.invalid"}
	cfg.MaxRetries = new(0)
	client := reflect.ValueOf(c.New).Call([]reflect.Value{reflect.ValueOf(cfg), reflect.ValueOf(source.WithTransport(e))})[0]
	conn := (*source.Conn)(client.Elem().FieldByName("conn").UnsafePointer())
	defer conn.Close()

	var result any
	if method := client.MethodByName(op.Name).Type(); method.NumOut() == 2 {
		result = reflect.New(method.Out(0)).Interface()
	} else if method.Out(0).Kind() == reflect.Func {
		result = new(io.ReadCloser) // a stream, of which an example is only the bytes
	}
	err := conn.Run(context.Background(), op, &struct{}{}, result)
	if failure, _ := errors.AsType[*source.Error](err); e.Status >= http.StatusBadRequest {
		if declared := op.Declared(e.Status); declared != nil && declared.Body != nil {
			return failure.DecodeBody(reflect.New(reflect.TypeOf(declared.Body).Elem()).Interface())
		}
		return nil
	}
	if errors.Is(err, source.ErrPartial) { // it comes with the result
		return nil
	}
	return err
}
