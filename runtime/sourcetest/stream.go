package sourcetest

import (
	"bytes"
	"fmt"
	"iter"
	"reflect"
	"time"

	"github.com/sturdy/sturdy/runtime/wire"
)

// Stream returns a result for an operation that streams lines or events. To add pauses or a failure,
// write the iterator yourself: each item is sent as it is yielded, and an error breaks the
// connection.
func Stream[T any](items ...T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

// encodeItems encodes each item of stream, which holds an iter.Seq2[T, error].
func encodeItems(stream reflect.Value, encode func(reflect.Value) ([]byte, error)) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		if stream.IsNil() {
			return
		}
		for item, failure := range stream.Seq2() {
			if !failure.IsNil() {
				yield(nil, errBrokenStream)
				return
			}
			if !yield(encode(item)) {
				return
			}
		}
	}
}

func encodeLine(item reflect.Value) ([]byte, error) {
	line, err := wire.Marshal(item.Interface())
	return append(line, '\n'), err
}

// encodeEvent writes a wire.Event[T] as a server-sent event.
func encodeEvent(event reflect.Value) (text []byte, err error) {
	if id := event.FieldByName("ID").String(); id != "" {
		text = fmt.Appendf(text, "id: %s\n", id)
	}
	if kind := event.FieldByName("Type").String(); kind != "" {
		text = fmt.Appendf(text, "event: %s\n", kind)
	}
	if retry := time.Duration(event.FieldByName("Retry").Int()); retry > 0 {
		text = fmt.Appendf(text, "retry: %d\n", retry.Milliseconds())
	}
	var data []byte
	switch content := event.FieldByName("Data").Interface().(type) {
	case string:
		data = []byte(content)
	default:
		data, err = wire.Marshal(content)
	}
	for line := range bytes.SplitSeq(data, []byte("\n")) {
		text = fmt.Appendf(text, "data: %s\n", line)
	}
	return append(text, '\n'), err
}
