// Package want holds the assertions that the golden cases share.
package want

import (
	"encoding/json"
	"errors"
	"io"
	"iter"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sturdy/sturdy/runtime/source"
)

// NoError ends the test on an error.
func NoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Error checks that err is an error whose message holds the text.
func Error(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

// ErrorBody returns the body of a failed call, which must be a T.
func ErrorBody[T any](t *testing.T, err error) T {
	t.Helper()
	body, ok := source.ErrorBody[T](err)
	if !ok {
		t.Fatalf("got error %v, want one whose body is a %T", err, body)
	}
	return body
}

// Equal compares deeply. Since both sides are a T, it also pins a field's Go type.
func Equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %s, want %s", show(got), show(want))
	}
}

// show formats a value as JSON, which shows what pointers point to.
func show(v any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err.Error()
	}
	return strings.TrimSpace(text.String())
}

// JSON compares two JSON texts, ignoring spacing and the order of keys. Numbers must have the same
// digits, and a repeated key is an error.
func JSON(t *testing.T, got, want string) {
	t.Helper()
	texts := []jsontext.Value{jsontext.Value(got), jsontext.Value(want)}
	for i := range texts {
		if err := texts[i].Format(jsontext.ReorderRawObjects(true)); err != nil {
			t.Fatalf("%s: %v", texts[i], err)
		}
	}
	if string(texts[0]) != string(texts[1]) {
		t.Errorf("got %s, want %s", got, want)
	}
}

// Encodes checks the JSON that encoding/json produces for a value.
func Encodes(t *testing.T, v any, want string) {
	t.Helper()
	got, err := json.Marshal(v)
	NoError(t, err)
	JSON(t, string(got), want)
}

// RoundTrip decodes a T with encoding/json, and checks that it encodes to the same JSON.
func RoundTrip[T any](t *testing.T, text string) T {
	t.Helper()
	var v T
	NoError(t, json.Unmarshal([]byte(text), &v))
	Encodes(t, v, text)
	return v
}

// Items checks all the items that a stream yields.
func Items[T any](t *testing.T, stream iter.Seq2[T, error], want ...T) {
	t.Helper()
	var got []T
	for item, err := range stream {
		NoError(t, err)
		got = append(got, item)
	}
	Equal(t, got, want)
}

// Content reads and closes a download.
func Content(t *testing.T, download io.ReadCloser, want string) {
	t.Helper()
	got, err := io.ReadAll(download)
	NoError(t, errors.Join(err, download.Close()))
	Equal(t, string(got), want)
}
