package wire

import (
	"errors"
	"net/url"
	"slices"
	"strings"
)

// literalPair is one pair of the query that a path template holds.
type literalPair struct {
	text template
	// override is the query parameter of the same name, if there is one. It takes
	// the pair's place when it is set.
	override *input
}

// planQuery shares the query parameters between the literal query, where they
// replace a pair or fill a placeholder, and the pairs that follow it.
func (p *RequestPlan) planQuery(literal string, path, query []*input) error {
	var fillers []*input
	if strings.Contains(literal, "{") {
		for _, in := range slices.Concat(path, query) {
			fillers = append(fillers, in.asFiller())
		}
	}
	placed := map[int]bool{}
	for text := range strings.SplitSeq(literal, "&") {
		if text == "" {
			continue
		}
		t, err := parseTemplate(text, queryBytes, fillers)
		if err != nil {
			return err
		}
		name, _, _ := strings.Cut(text, "=")
		if plain, err := url.QueryUnescape(name); err == nil {
			name = plain
		}
		pair := literalPair{t, inputNamed(query, name)}
		if pair.override != nil {
			placed[pair.override.index] = true
		}
		for _, part := range t[:len(t)-1] {
			placed[part.input.index] = true
		}
		p.pairs = append(p.pairs, pair)
	}
	p.query = slices.DeleteFunc(query, func(in *input) bool { return placed[in.index] })
	return nil
}

// asFiller returns the input as it fills a placeholder in a query: without its
// name, and unable to end its pair.
func (in *input) asFiller() *input {
	filler, scalar := *in, in.style.scalar.apart("&;+")
	filler.style = &style{join: ",", scalar: scalar, item: scalar.apart(",")}
	return &filler
}

// appendQuery puts "&" before every pair, the first too.
func (p *RequestPlan) appendQuery(dst []byte, e *requestEncoder) (_ []byte, err error) {
	for i := range p.pairs {
		if dst, err = p.appendLiteralPair(dst, e, i); err != nil {
			return nil, err
		}
	}
	for _, in := range p.query {
		if e.skips(in) {
			continue
		}
		if dst, err = e.appendPairs(dst, in); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func (p *RequestPlan) appendLiteralPair(dst []byte, e *requestEncoder, i int) ([]byte, error) {
	pair := p.pairs[i]
	if pair.override != nil {
		replaced, err := e.appendPairs(dst, pair.override)
		if err != nil {
			return nil, err
		}
		if len(replaced) > len(dst) {
			if slices.ContainsFunc(p.pairs[:i], func(earlier literalPair) bool { return earlier.override == pair.override }) {
				return dst, nil
			}
			return replaced, nil
		}
	}
	filled, err := pair.text.append(append(dst, '&'), e)
	if errors.Is(err, errUnfilled) {
		return dst, nil
	}
	return filled, err
}

// appendPairs appends what a query parameter sends, if anything.
func (e *requestEncoder) appendPairs(dst []byte, in *input) ([]byte, error) {
	p, err := e.read(in)
	switch {
	case err != nil || !p.defined():
	case in.form == nil:
		dst, err = in.spell(dst, p)
	case p.kind == KindObject:
		dst, err = in.form.append(dst, p)
	case len(p.text) > 0:
		dst, err = in.style.scalar.append(append(dst, '&'), p.text)
	}
	return dst, in.wrap(err)
}
