package httpenc

import (
	"errors"
	"net/url"
	"slices"
	"strings"
)

// literalPair is a query pair that is written in the path template, as in /x?op=list&id={id}.
type literalPair struct {
	text     template
	override *parameter // the query parameter of the same name, which replaces the pair if it is set
}

// planQuery parses the query in the path template. A query parameter that replaces one of its
// pairs or fills one of its placeholders is not sent a second time.
func (p *Plan) planQuery(literal string, path, query []*parameter) error {
	var fillers []*parameter
	if strings.Contains(literal, "{") {
		for _, param := range slices.Concat(path, query) {
			// In a placeholder, a value has no name and must not be able to end its pair.
			filler, scalar := *param, param.style.scalar.escaping("&;+")
			filler.style = &style{join: ",", scalar: scalar, item: scalar.escaping(",")}
			filler.style.item.onlyUTF8 = true
			fillers = append(fillers, &filler)
		}
	}
	used := map[int]bool{}
	for text := range strings.FieldsFuncSeq(literal, func(r rune) bool { return r == '&' }) {
		t, err := parseTemplate(text, queryBytes, fillers)
		if err != nil {
			return err
		}
		name, _, _ := strings.Cut(text, "=")
		if plain, err := url.QueryUnescape(name); err == nil {
			name = plain
		}
		pair := literalPair{t, parameterNamed(query, name)}
		if pair.override != nil {
			used[pair.override.index] = true
		}
		for _, part := range t[:len(t)-1] {
			used[part.param.index] = true
		}
		p.literalPairs = append(p.literalPairs, pair)
	}
	p.query = slices.DeleteFunc(query, func(param *parameter) bool { return used[param.index] })
	return nil
}

func (p *Plan) setQuery(c call, r *Request) error {
	if len(p.literalPairs) == 0 && len(p.query) == 0 {
		return nil
	}
	// Every pair has an "&" in front, including the first.
	query, err := bufferedString(func(dst []byte) (_ []byte, err error) {
		for i := 0; err == nil && i < len(p.literalPairs); i++ {
			dst, err = p.appendLiteralPair(dst, c, i)
		}
		for i := 0; err == nil && i < len(p.query); i++ {
			dst, err = p.query[i].appendPairs(dst, c)
		}
		return dst, err
	})
	r.Query = strings.TrimPrefix(query, "&")
	return err
}

func (p *Plan) appendLiteralPair(dst []byte, c call, i int) ([]byte, error) {
	pair := p.literalPairs[i]
	if pair.override != nil {
		replaced, err := pair.override.appendPairs(dst, c)
		if err != nil {
			return nil, err
		}
		if len(replaced) > len(dst) {
			if slices.ContainsFunc(p.literalPairs[:i], func(earlier literalPair) bool { return earlier.override == pair.override }) {
				return dst, nil // the parameter was sent in place of the earlier pair
			}
			return replaced, nil
		}
	}
	filled, err := pair.text.append(append(dst, '&'), c)
	if errors.Is(err, errUnfilled) {
		return dst, nil
	}
	return filled, err
}

// appendPairs appends what a query parameter sends, if anything.
func (p *parameter) appendPairs(dst []byte, c call) ([]byte, error) {
	v, err := p.value(c)
	switch {
	case err != nil || !v.defined():
	case p.form == nil:
		dst, err = p.serialize(dst, v)
	case v.isObject():
		dst, err = p.form.append(dst, v)
	case len(v.text) > 0:
		dst, err = p.style.scalar.append(append(dst, '&'), v.text)
	}
	return dst, p.wrap(err)
}
