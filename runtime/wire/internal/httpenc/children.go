package httpenc

import (
	"bytes"
	"slices"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
)

// childReader reads the items of an array or the fields of an object one at a time, including
// null ones.
type childReader struct {
	scanner jsonscan.Scanner
	closer  byte
	more    bool
	err     error
}

func (v jsonValue) readChildren() (r childReader) {
	r.scanner.Data, r.closer = v.json, v.json[len(v.json)-1]
	r.more, r.err = r.scanner.Open()
	return r
}

// next reads the next child. It returns false at the end, and after an error.
func (r *childReader) next(child *jsonValue) bool {
	if !r.more {
		return false
	}
	r.more = false
	if r.err = r.read(child); r.err == nil {
		r.more, r.err = r.scanner.Next(r.closer)
	}
	return r.err == nil
}

// nextDefined is like next, but skips null.
func (r *childReader) nextDefined(child *jsonValue) bool {
	for r.next(child) {
		if child.defined() {
			return true
		}
	}
	return false
}

func (r *childReader) read(child *jsonValue) (err error) {
	s := &r.scanner
	var name []byte
	if r.closer == '}' {
		if name, err = s.Key(); err != nil {
			return err
		}
	}
	if child.name != string(name) { // the rows of a list repeat their names
		child.name = string(name)
	}
	child.kind = jsonscan.KindOf(s.Peek())
	start := s.Pos
	if child.kind != jsonscan.KindString {
		err = s.Skip()
		child.text = s.Data[start:s.Pos]
	} else if child.text, err = s.Text(); len(child.text) < s.Pos-start-len(`""`) {
		child.text = bytes.Clone(child.text) // it was unescaped into the scanner's scratch buffer
	}
	child.json = s.Data[start:s.Pos]
	return err
}

// childrenInto is like children, but reuses the memory of earlier children.
func (v jsonValue) childrenInto(earlier []jsonValue) ([]jsonValue, error) {
	r, children := v.readChildren(), earlier[:0]
	for n := 0; r.more; n++ {
		children = slices.Grow(children, 1)[:n+1]
		r.next(&children[n])
	}
	return children, r.err
}

// children returns the items of an array or the fields of an object, including null ones.
func (v jsonValue) children() ([]jsonValue, error) { return v.childrenInto(make([]jsonValue, 0, 8)) }

func (v jsonValue) definedChildren() ([]jsonValue, error) {
	children, err := v.children()
	return slices.DeleteFunc(children, func(child jsonValue) bool { return !child.defined() }), err
}
