package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// File is the text of a sturdy.yaml that is being edited. A YAML encoder would lose the user's blank
// lines and layout, so each edit changes only the characters that it must. A failed edit changes
// nothing.
type File struct {
	name     string
	encoding encoding.Encoding
	// isJSON means that the text is JSON, and must remain so.
	isJSON bool
	*source
}

// Open reads a file for editing.
func Open(name string) (*File, error) {
	data, err := tree.ReadFile(name)
	if err != nil {
		return nil, diag.Errorf(diag.Position{File: name}, "cannot read the configuration: %v", err)
	}
	return NewFile(name, data)
}

// NewFile is like Open for a file that has already been read, or that does not exist yet.
func NewFile(name string, data []byte) (*File, error) {
	if _, err := parseTree(name, data); err != nil {
		return nil, err
	}
	f := &File{name: name, encoding: encodingOf(data)}
	text, err := f.encoding.NewDecoder().Bytes(data)
	if err == nil {
		f.isJSON = json.Valid(text)
		f.source, err = parseSource(string(text))
	}
	if err == nil && !bytes.Equal(f.Bytes(), data) {
		err = errors.New("it has invalid characters")
	}
	if err != nil {
		return nil, diag.Errorf(diag.Position{File: name}, "cannot edit this file: %v", err)
	}
	return f, nil
}

// parseTree parses a file. As in Load, a repeated key is an error.
func parseTree(name string, data []byte) (*tree.Node, error) {
	var report diag.List
	root := tree.Parse(name, data, &report)
	if problems := report.Grouped(); problems != nil {
		return nil, diag.Errorf(problems[0].Position, "%s", problems[0].Message)
	}
	return root, nil
}

func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xFF\xFE")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xFE\xFF")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xEF\xBB\xBF")):
		return unicode.UTF8BOM
	}
	return unicode.UTF8
}

// Bytes returns the edited file, in its original encoding.
func (f *File) Bytes() []byte {
	data, _ := f.encoding.NewEncoder().Bytes([]byte(f.text)) // every Unicode encoding can hold any text
	return data
}

// Save replaces the existing file in one step, so that it is never half written. It keeps the file's
// permissions, and writes to the target of a symbolic link.
func (f *File) Save() error {
	name, err := filepath.EvalSymlinks(f.name)
	if err == nil {
		err = replaceFile(name, f.Bytes())
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", f.name, err)
	}
	return nil
}

func replaceFile(name string, data []byte) error {
	// A rename would replace even a read-only file, so check first that the file may be written.
	old, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	info, err := old.Stat()
	if err = errors.Join(err, old.Close()); err != nil {
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(name), "."+filepath.Base(name)+"-*")
	if err != nil {
		return err
	}
	_, err = temporary.Write(data)
	if err = errors.Join(err, temporary.Chmod(info.Mode().Perm()), temporary.Sync(), temporary.Close()); err == nil {
		err = os.Rename(temporary.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary.Name()))
	}
	return nil
}

// errorAt returns an error at the position of a node.
func (f *File) errorAt(n *yaml.Node, format string, args ...any) error {
	return diag.Errorf(diag.Position{File: f.name, Line: n.Line, Column: n.Column}, format, args...)
}
