package httpenc

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime/multipart"
	"net/textproto"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/sturdy/sturdy/internal/mediatype"
	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
	"github.com/sturdy/sturdy/runtime/wire/internal/httpformat"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// multipartWriter builds a multipart body as a list of segments. The text between the files is held
// in memory, and each file is read only while the request is being sent.
type multipartWriter struct {
	body     *bodyField
	files    fileList
	parts    *multipart.Writer // writes to text
	text     bytes.Buffer
	segments []segment
}

func (b *bodyField) encodeMultipart(r *Request, v reflect.Value, o codec.Options) (mediaType string, err error) {
	w := &multipartWriter{body: b}
	w.parts = multipart.NewWriter(&w.text)
	body, err := encodeJSON(w.files.extract(v, atBody), o, b.quoted)
	if err == nil {
		err = cmp.Or(w.writeBody(body), w.parts.Close())
	}
	r.setSegments(append(w.segments, bytesSegment(w.text.Bytes())))
	// A boundary in the spec is only an example, so it is replaced.
	return withParameter(b.mediaType, "boundary", w.parts.Boundary()), err
}

// writeBody writes the fields of an object as named parts. Any other body becomes parts without
// names, in the caller's order.
func (w *multipartWriter) writeBody(body jsonValue) error {
	if !body.isObject() {
		return w.writeField(body, w.body.typ.Accepts())
	}
	fields, err := body.definedChildren()
	if err != nil {
		return err
	}
	m := modelOf(fields, w.body.typ.Accepts())
	w.sortParts(fields, m)
	for _, field := range fields {
		if err := w.writeField(field, m.FieldType(field.name).Accepts()); err != nil {
			return fmt.Errorf("part %q: %w", field.name, err)
		}
	}
	return nil
}

func (w *multipartWriter) writeField(field jsonValue, declared *schema.Accepts) error {
	e := w.body.form.fields[field.name]
	if field.holdsFile() {
		e = fieldEncoding{mediaType: e.mediaType}
	}
	if e.style != nil {
		return w.writeStyled(field)
	}
	values, err := e.values(field)
	for i := 0; err == nil && i < len(values); i++ {
		valueType := declared
		if field.isArray() {
			valueType = declared.Item(i)
		}
		err = w.writePart(field.name, values[i], e, valueType)
	}
	return err
}

func (w *multipartWriter) writePart(name string, v jsonValue, e fieldEncoding, declared *schema.Accepts) (err error) {
	if file, ok := w.files.find(v); ok {
		return w.writeFile(name, file, e)
	}
	if v.isObject() && mediatype.IsXML(e.mediaType) {
		if v.text, err = (xmlRoot{name: name}).document(v, declared); err != nil {
			return err
		}
	}
	mediaType := e.partType(v, declared)
	if v.kind.IsNested() {
		mediaType = labelUTF8(mediaType, v.text)
	} else if v.text, err = httpformat.FromUTF8(v.text, httpformat.Charset(mediaType)); err != nil {
		return err
	}
	return w.writeText(name, v.text, mediaType)
}

// partType returns the declared media type of a value, or else OpenAPI's default.
func (e fieldEncoding) partType(v jsonValue, declared *schema.Accepts) string {
	format := httpformat.Text
	switch {
	case e.asJSON || v.kind.IsNested():
		format = httpformat.JSON
	case declared.Base64 && !declared.Text:
		format = httpformat.Binary
	}
	return cmp.Or(e.mediaType, format.DefaultType())
}

func (e fieldEncoding) fileType(f File) string {
	return cmp.Or(f.ContentType, e.mediaType, httpformat.Binary.DefaultType())
}

// writeStyled writes a part for each pair that the field would have in a query, without the escaping.
func (w *multipartWriter) writeStyled(field jsonValue) error {
	query, err := w.body.form.appendField(nil, field)
	if err != nil {
		return err
	}
	return httpformat.EachPair(query, func(name, value []byte) error {
		return w.writeText(string(name), value, httpformat.Text.DefaultType())
	})
}

func (w *multipartWriter) writeText(name string, text []byte, mediaType string) error {
	if mediaType == httpformat.Text.DefaultType() && !httpformat.IsASCII(text) {
		mediaType += "; charset=utf-8"
	}
	err := w.startPart(name, "", mediaType)
	w.text.Write(text)
	return err
}

func (w *multipartWriter) writeFile(name string, f File, e fieldEncoding) error {
	if !f.HasContent() {
		return errors.New("the file has no Content")
	}
	if file, ok := f.Content.(*os.File); ok && f.Name == "" {
		f.Name = filepath.Base(file.Name())
	}
	// Servers treat a part without a filename as a text field.
	filename := cmp.Or(f.Name, name, "file")
	if err := w.startPart(name, filename, e.fileType(f)); err != nil {
		return err
	}
	content, err := readerSegment(fmt.Sprintf("file %q", filename), f.Content)
	w.segments, w.text = append(w.segments, bytesSegment(w.text.Bytes()), content), bytes.Buffer{}
	return err
}

// startPart writes the boundary and the header of a part.
func (w *multipartWriter) startPart(name, filename, mediaType string) error {
	headerValue := escaper{keep: headerBytes, verbatim: true}
	if _, err := headerValue.append(nil, []byte(mediaType)); err != nil {
		return fmt.Errorf("content type: %w", err)
	}
	header := textproto.MIMEHeader{"Content-Type": {mediaType}}
	disposition := "attachment"
	if name != "" {
		disposition = "form-data; name=" + quotePartName(name)
	}
	if filename != "" {
		disposition += "; filename=" + quotePartName(filename)
	}
	if name != "" || filename != "" {
		header.Set("Content-Disposition", disposition)
	}
	_, err := w.parts.CreatePart(header)
	return err
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// quotePartName percent-encodes control characters, as browsers do for line breaks. It leaves
// UTF-8 as it is, as RFC 7578 asks.
func quotePartName(name string) string {
	return `"` + escapeLiteral(quoteEscaper.Replace(name), headerBytes) + `"`
}
