package httpenc

import (
	"bytes"
	"crypto/rand"
	"io"
	"reflect"
	"strconv"
	"sync"

	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// A multipart body is converted from JSON like any other format, but its files must not be read
// into that JSON. So the JSON is made from a copy of the value that has a placeholder for each file.

// Placeholder is the Content of a File that stands for the file at this index of a fileList.
type Placeholder int

// placeholderPrefix is random, so that no other text is mistaken for a placeholder.
var placeholderPrefix = sync.OnceValue(rand.Text)

func (Placeholder) Read([]byte) (int, error) { return 0, io.EOF }

// String returns the text that stands for the file in the JSON.
func (p Placeholder) String() string { return placeholderPrefix() + strconv.Itoa(int(p)) }

// holdsFile reports whether v is a placeholder, or a list that has one.
func (v jsonValue) holdsFile() bool { return bytes.Contains(v.json, []byte(placeholderPrefix())) }

// fileList holds the files that placeholders stand for.
type fileList []File

// find returns the file that v stands for, if v is a placeholder.
func (files fileList) find(v jsonValue) (File, bool) {
	// If the file's declared media type is JSON, the placeholder is still in quotes.
	digits, ok := bytes.CutPrefix(bytes.Trim(v.text, `"`), []byte(placeholderPrefix()))
	if ok {
		if i, err := strconv.Atoi(string(digits)); err == nil && i >= 0 && i < len(files) {
			return files[i], true
		}
	}
	return File{}, false
}

// level says where a value is in a multipart body. The body is an object of fields or a list of
// parts, and a field is one part or a list of parts.
type level uint8

const (
	atBody level = iota
	atField
	atPart
)

// extract returns a copy of v with a placeholder for each file that becomes a part, and adds those
// files to the list. A file that is nested more deeply stays, and is sent in the JSON of its part.
func (files *fileList) extract(v reflect.Value, at level) reflect.Value {
	t := schema.Of(v.Type())
	copied := reflect.New(t.Go).Elem()
	copied.Set(v)
	switch {
	case t.IsFile():
		copied.Set(reflect.ValueOf(File{Content: Placeholder(len(*files))}).Convert(t.Go))
		*files = append(*files, v.Convert(reflect.TypeFor[File]()).Interface().(File))
	case t.Kind == schema.Pointer, t.Kind == schema.Nullable:
		if elem := layout.Elem(v); elem.IsValid() {
			layout.SetNewElem(copied).Set(files.extract(elem, at))
		}
	case v.Kind() == reflect.Slice && v.Len() > 0 && at < atPart && !schema.Of(t.Go.Elem()).IsScalar():
		copied.Set(reflect.MakeSlice(t.Go, v.Len(), v.Len()))
		for i := range v.Len() {
			copied.Index(i).Set(files.extract(v.Index(i), atPart))
		}
	case v.Kind() == reflect.Map && v.Len() > 0 && at == atBody:
		copied.Set(reflect.MakeMap(t.Go))
		for key, value := range v.Seq2() {
			copied.SetMapIndex(key, files.extract(value, atField))
		}
	case t.Kind == schema.Object && at == atBody:
		files.extractFields(copied, t.Model(), atField, at)
	case t.Kind == schema.Tuple && at < atPart:
		files.extractFields(copied, t.Model(), atPart, at)
	case t.Kind == schema.Union:
		files.extractFields(copied, t.Model(), at, at)
	}
	return copied
}

func (files *fileList) extractFields(v reflect.Value, m *schema.Model, fieldsAt, extraAt level) {
	for _, f := range m.Fields {
		v.Field(f.Index).Set(files.extract(v.Field(f.Index), fieldsAt))
	}
	v.Field(m.Extra.Index).Set(files.extract(v.Field(m.Extra.Index), extraAt))
}
