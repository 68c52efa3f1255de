package wire

import (
	"slices"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
)

// piece is a value on its way into a format other than JSON. Pieces are cut from
// the value's JSON, so that every format leaves out, fills in and spells what a
// JSON request does.
type piece struct {
	name string // its key, if it is the member of an object
	kind Kind
	text []byte // a string's content, and the JSON of anything else
	json []byte
}

// pieceOf takes JSON that is valid and has no white space in front.
func pieceOf(json []byte) (piece, error) {
	p := piece{kind: kindOf(json[0]), text: json, json: json}
	if p.kind != KindString {
		return p, nil
	}
	s := jsonscan.Scanner{Data: json} // its scratch buffer is left to the piece
	var err error
	p.text, err = s.Text()
	return p, err
}

// requestPiece encodes v for a format in which times are always RFC 3339.
func (o Options) requestPiece(scratch []byte, v any, quoted bool) (piece, error) {
	o.ODataDates = false
	json, err := o.appendRequest(scratch, v, quoted)
	if err != nil {
		return piece{}, err
	}
	return pieceOf(json)
}

// defined is the term of RFC 6570, where null is a value that sends nothing.
func (p piece) defined() bool { return p.kind > KindNull }

func (p piece) composite() bool { return p.kind == KindArray || p.kind == KindObject }

// asJSON returns the string that holds the JSON of p.
func (p piece) asJSON() piece {
	return piece{name: p.name, kind: KindString, text: p.json}
}

// children returns the items of an array or the members of an object, null ones
// included.
func (p piece) children() ([]piece, error) {
	s := jsonscan.Scanner{Data: p.json}
	places, err := s.AppendChildren(make([]jsonscan.Child, 0, 8))
	if err != nil {
		return nil, err
	}
	children := make([]piece, len(places))
	for i, at := range places {
		if children[i], err = pieceOf(p.json[at.Start:at.End]); err != nil {
			return nil, err
		}
		children[i].name = string(at.Key)
	}
	return children, nil
}

// definedChildren is children without the null ones.
func (p piece) definedChildren() ([]piece, error) {
	children, err := p.children()
	return slices.DeleteFunc(children, func(child piece) bool { return !child.defined() }), err
}

// items returns the defined items of an array, and any other value by itself.
func (p piece) items() ([]piece, error) {
	if p.kind != KindArray {
		return []piece{p}, nil
	}
	return p.definedChildren()
}
