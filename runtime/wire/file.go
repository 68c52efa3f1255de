package wire

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"reflect"
	"strings"
)

// File is the content of one part of a multipart body.
//
// Content is read from where it stands and is never closed. A request can be
// retried if Content can seek or is a *bytes.Buffer.
type File struct {
	// Name is the part's filename. If it is empty, the base name of an *os.File is
	// sent, or else the name of the part.
	Name string
	// ContentType takes the place of the type that the description declares.
	ContentType string
	Content     io.Reader
}

// receivedText is the content of a File that came in JSON and was not base64.
type receivedText struct{ *strings.Reader }

// MarshalJSON writes the content in base64, or null if there is none. It does not
// use the content up, and so refuses one that cannot be read twice.
func (f File) MarshalJSON() ([]byte, error) {
	if mark, ok := f.Content.(fileMark); ok {
		return Marshal(mark.text())
	}
	if !f.hasContent() {
		return []byte("null"), nil
	}
	data, err := f.peek()
	if err != nil {
		return nil, err
	}
	if _, ok := f.Content.(receivedText); ok {
		return Marshal(string(data))
	}
	return append(base64.StdEncoding.AppendEncode([]byte(`"`), data), '"'), nil
}

// UnmarshalJSON reads base64. Any other string is itself the content, and is
// written back unchanged: many servers answer an upload with its URL.
func (f *File) UnmarshalJSON(data []byte) error {
	var text *string
	if err := Unmarshal(data, &text); err != nil {
		return err
	}
	*f = File{}
	if text == nil {
		return nil
	}
	if content, err := base64.StdEncoding.Strict().DecodeString(*text); err == nil {
		f.Content = bytes.NewReader(content)
	} else {
		f.Content = receivedText{strings.NewReader(*text)}
	}
	return nil
}

// hasContent is false for a nil pointer too, such as that of a failed os.Open.
func (f File) hasContent() bool { return contentOf(reflect.ValueOf(f.Content)).IsValid() }

// peek returns what is left of the content, and leaves it to be read again.
func (f File) peek() ([]byte, error) {
	s, err := readerStretch("the file", f.Content)
	if err != nil {
		return nil, err
	}
	if s.stream != nil {
		return nil, errors.New("a file in JSON must be able to seek; read it into a bytes.Reader first")
	}
	data, err := io.ReadAll(&stretchReader{stretches: []stretch{s}})
	if seeker, ok := f.Content.(io.Seeker); ok && err == nil {
		_, err = seeker.Seek(s.offset, io.SeekStart)
	}
	return data, err
}
