package har

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// MaxFileBytes is the size of the largest file that [Read] accepts.
const MaxFileBytes = 512 << 20

var errNotHAR = errors.New(`not a HAR file: it has no list at "log.entries"`)

// Read returns the exchanges in a file, in the file's order. The file is UTF-8 or UTF-16.
//
// Read leaves out the entries that are not calls to an HTTP server, such as data: URLs, WebSockets
// and a proxy's CONNECT requests. It also leaves out those that [Notes] mark as steps of
// authentication. An error counts the entries from 1, and quotes nothing from the file.
func Read(path string) ([]Exchange, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tooLarge := fmt.Errorf("%s: the file is larger than %d MiB; export fewer requests", path, MaxFileBytes>>20)
	if info, err := file.Stat(); err == nil && info.Size() > MaxFileBytes {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1)) // a pipe has no size
	if err != nil {
		return nil, err
	}
	if len(data) > MaxFileBytes {
		return nil, tooLarge
	}
	exchanges, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return exchanges, nil
}

func parse(data []byte) ([]Exchange, error) {
	text, err := toUTF8(data)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("the file is empty")
	}
	// Checking the whole text first gives a syntax error its true offset, which a Decoder does not.
	var syntaxErr *json.SyntaxError
	if !json.Valid(text) {
		syntaxErr, _ = errors.AsType[*json.SyntaxError](json.Unmarshal(text, &struct{}{}))
	}
	exchanges, failedEntry, err := readEntries(json.NewDecoder(bytes.NewReader(text)))
	if syntaxErr != nil && !errors.As(err, new(contentError)) {
		err = locate(syntaxErr, text)
	}
	switch {
	case err == nil:
		return exchanges, nil
	case failedEntry > 0:
		return nil, fmt.Errorf("entry %d: %w", failedEntry, err)
	}
	return nil, err
}

// toUTF8 recognizes UTF-16 by its byte-order mark, or by the zero byte in its first character.
func toUTF8(data []byte) ([]byte, error) {
	order := unicode.LittleEndian
	switch {
	case len(data) < 2:
		return data, nil
	case data[0] == 0, data[0] == 0xfe && data[1] == 0xff:
		order = unicode.BigEndian
	case data[1] != 0 && (data[0] != 0xff || data[1] != 0xfe):
		return bytes.TrimPrefix(data, []byte("\ufeff")), nil
	}
	return unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data)
}

// locate does not use the error's own text, which quotes a character of the file.
func locate(err *json.SyntaxError, text []byte) error {
	if strings.Contains(err.Error(), "unexpected end") {
		return errors.New("the file ends in the middle of its JSON")
	}
	before := text[:max(err.Offset-1, 0)]
	line, column := bytes.Count(before, []byte("\n"))+1, len(before)-bytes.LastIndexByte(before, '\n')
	return fmt.Errorf("line %d, column %d: not valid JSON", line, column)
}

// A contentError is a fault in an entry that is valid JSON.
type contentError struct{ error }

// readEntries decodes one entry at a time. If it fails within an entry, it returns that entry's number.
func readEntries(d *json.Decoder) (exchanges []Exchange, failedEntry int, err error) {
	if !enterField(d, "log") || !enterField(d, "entries") {
		return nil, 0, errNotHAR
	}
	if token, _ := d.Token(); token != json.Delim('[') {
		return nil, 0, errNotHAR
	}
	gzipBudget := MaxFileBytes
	for number := 1; d.More(); number++ {
		var e entry
		if err := d.Decode(&e); err != nil {
			return nil, number, explainType(err)
		}
		x, isCall, err := e.exchange(&gzipBudget)
		if err != nil {
			return nil, number, contentError{err}
		}
		if isCall {
			exchanges = append(exchanges, x)
		}
	}
	return exchanges, 0, nil
}

// enterField reads the start of an object, up to the value of the named field. It reports whether
// there is such a field.
func enterField(d *json.Decoder, name string) bool {
	if token, _ := d.Token(); token != json.Delim('{') {
		return false
	}
	for d.More() {
		key, err := d.Token()
		if key == name {
			return true
		}
		if err != nil || d.Decode(new(json.RawMessage)) != nil {
			return false
		}
	}
	return false
}

// explainType puts a type error in the words of JSON, and returns any other error as it is.
func explainType(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	field := mismatch.Field
	if field == "" {
		field = "the entry"
	}
	want := map[reflect.Kind]string{reflect.Struct: "an object", reflect.Slice: "a list", reflect.String: "a string", reflect.Bool: "true or false"}
	return contentError{fmt.Errorf("%s must be %s", field, want[mismatch.Type.Kind()])}
}
