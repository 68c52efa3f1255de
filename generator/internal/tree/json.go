package tree

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sturdy/sturdy/generator/internal/diag"
)

type jsonReader struct {
	cursor
	decoder *jsontext.Decoder
	fields  []Field // the fields read so far, of all mappings that are still open
}

func (p *parser) parseJSON() (*Node, *diag.Diagnostic) {
	r := jsonReader{cursor: p.newCursor()}
	r.decoder = jsontext.NewDecoder(bytes.NewBuffer(p.data), jsontext.AllowDuplicateNames(true))
	root, err := r.value(0)
	if err == nil {
		if r.moveToToken(); r.offset == len(p.data) {
			return root, nil
		}
		err = errors.New("more text follows the document")
	}
	if failure, ok := errors.AsType[*diag.Diagnostic](err); ok {
		return nil, failure
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		r.line, r.column = p.locate(int(syntax.ByteOffset)) // the error may be before the cursor
		err = syntax.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the file ends too early")
	}
	return nil, p.errorf(r.line, r.column, "broken JSON: %v", err)
}

// moveToToken advances the cursor to the start of the next token.
func (r *jsonReader) moveToToken() {
	end := max(r.offset, int(r.decoder.InputOffset()))
	for end < len(r.data) && (r.data[end] <= ' ' || r.data[end] == ',' || r.data[end] == ':') {
		end++
	}
	r.moveTo(end)
}

func (r *jsonReader) value(depth int) (*Node, error) {
	r.moveToToken()
	if depth > MaxDepth {
		return nil, r.tooDeep(r.line, r.column)
	}
	n := &Node{position: r.at(r.line, r.column)}
	token, err := r.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		n.Kind, err = Map, r.mapping(n, depth)
	case '[':
		n.Kind, err = List, r.list(n, depth)
	case '"':
		n.Kind, n.Text = String, token.String()
	case '0':
		n.Kind, n.Text = Number, token.String()
	case 't', 'f':
		n.Kind, n.Text = Bool, token.String()
	}
	return n, err
}

func (r *jsonReader) list(n *Node, depth int) error {
	for r.decoder.PeekKind() != ']' {
		item, err := r.value(depth + 1)
		if err != nil {
			return err
		}
		n.Items = append(n.Items, item)
	}
	_, err := r.decoder.ReadToken()
	return err
}

func (r *jsonReader) mapping(n *Node, depth int) error {
	first := len(r.fields)
	for {
		r.moveToToken()
		key, err := r.decoder.ReadToken()
		if err != nil {
			return err
		}
		if key.Kind() == '}' {
			n.Fields = slices.Clone(r.sorted(r.fields[first:]))
			r.fields = r.fields[:first]
			return nil
		}
		field := Field{Key: key.String(), position: r.at(r.line, r.column)}
		if field.Value, err = r.value(depth + 1); err != nil {
			return err
		}
		r.fields = append(r.fields, field)
	}
}
