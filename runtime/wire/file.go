package wire

import (
	"bytes"
	"encoding/base64"
	"io"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire/internal/httpenc"
)

// File is the content of one part of a multipart body.
//
// Content is read from its current position and is never closed. A request can be retried if
// Content can seek or is a *bytes.Buffer.
type File struct {
	// Name is the part's filename. If it is empty, the base name of an *os.File is sent, or else
	// the name of the part.
	Name string
	// ContentType overrides the media type that the spec declares.
	ContentType string
	Content     io.Reader
}

// receivedText is the content of a File that arrived in JSON and was not base64.
type receivedText struct{ *strings.Reader }

// MarshalJSON writes the content in base64, or null if there is none. It does not consume the
// content, so content that cannot be read twice is an error.
func (f File) MarshalJSON() ([]byte, error) {
	if placeholder, ok := f.Content.(httpenc.Placeholder); ok {
		return Marshal(placeholder.String())
	}
	if !httpenc.File(f).HasContent() {
		return []byte("null"), nil
	}
	data, err := httpenc.File(f).Peek()
	if err != nil {
		return nil, err
	}
	if _, ok := f.Content.(receivedText); ok {
		return Marshal(string(data))
	}
	return Marshal(data)
}

// UnmarshalJSON reads base64. Any other string becomes the content as it is, and is written back
// unchanged, because many servers respond to an upload with the file's URL.
func (f *File) UnmarshalJSON(data []byte) error {
	var text *string
	if err := Unmarshal(data, &text); err != nil {
		return err
	}
	if text == nil {
		*f = File{}
	} else if content, err := base64.StdEncoding.Strict().DecodeString(*text); err == nil {
		*f = File{Content: bytes.NewReader(content)}
	} else {
		*f = File{Content: receivedText{strings.NewReader(*text)}}
	}
	return nil
}
