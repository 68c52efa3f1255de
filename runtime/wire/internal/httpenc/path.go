package httpenc

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// template is a text with placeholders, such as /tags/{id}.{format}.
type template []templatePart

// templatePart is an escaped literal text and the placeholder that follows it, if any.
type templatePart struct {
	literal string
	param   *parameter
}

// parseTemplate treats an unmatched brace as literal text. It escapes the literal bytes outside keep.
func parseTemplate(text string, keep byteSet, params []*parameter) (template, error) {
	var t template
	literal := ""
	for {
		before, after, closed := strings.Cut(text, "}")
		if !closed {
			return append(t, templatePart{literal: escapeLiteral(literal+text, keep)}), nil
		}
		text = after
		open := strings.LastIndexByte(before, '{')
		if open < 0 {
			literal += before + "}"
			continue
		}
		param := parameterNamed(params, before[open+1:])
		if param == nil {
			return nil, fmt.Errorf("no field fills %s}", before[open:])
		}
		param.odataDateTime = strings.HasSuffix(before[:open], "datetime'")
		t = append(t, templatePart{escapeLiteral(literal+before[:open], keep), param})
		literal = ""
	}
}

func parameterNamed(params []*parameter, name string) *parameter {
	if i := slices.IndexFunc(params, func(p *parameter) bool { return p.name == name }); i >= 0 {
		return params[i]
	}
	return nil
}

func (p *Plan) setPath(c call, r *Request) error {
	path, err := p.path.append(nil, c)
	r.Path = string(path)
	return err
}

// errUnfilled reports that the optional query parameter for a placeholder is unset.
var errUnfilled = errors.New("a placeholder has no value")

func (t template) append(dst []byte, c call) ([]byte, error) {
	for _, part := range t {
		dst = append(dst, part.literal...)
		p := part.param
		if p == nil {
			continue
		}
		v, err := p.value(c)
		if err != nil {
			return nil, p.wrap(err)
		}
		if !v.defined() {
			return nil, errUnfilled
		}
		start := len(dst)
		if dst, err = p.serialize(dst, v); err == nil && p.in == inPath {
			if p.encoded {
				dst, start = mergeLeadingSlash(dst, start)
			}
			err = checkPathValue(v, dst[start:], p.style.scalar.doubleQuotes)
		}
		if err != nil {
			return nil, p.wrap(err)
		}
	}
	return dst, nil
}

// mergeLeadingSlash allows the value at path[start:] to begin with a slash, as an Azure scope does:
// /{scope}/locks and /subscriptions/x give /subscriptions/x/locks. It returns the path and the
// start of the value's first segment.
func mergeLeadingSlash(path []byte, start int) ([]byte, int) {
	switch {
	case start == len(path) || path[start] != '/':
		return path, start
	case start > 0 && path[start-1] == '/':
		return slices.Delete(path, start, start+1), start
	}
	return path, start + 1
}

// checkPathValue rejects a value that would make the path name another resource once a server or
// a proxy has normalized it. DELETE /tags/{id} must never become DELETE /tags/ or DELETE /.
func checkPathValue(v jsonValue, serialized []byte, inQuotes bool) error {
	switch {
	case len(v.text) == 0 && inQuotes:
		return nil
	case len(v.text) == 0 || len(serialized) == 0:
		return errors.New("it is empty")
	case isDots(v.text):
		return errDots
	}
	for segment := range bytes.SplitSeq(serialized, []byte("/")) {
		if len(segment) == 0 {
			return errors.New(`it has an empty segment: a "/" at either end, or two in a row`)
		}
		// Servlet containers strip ";parameters" before they resolve dots, even encoded ones.
		segment, _, _ = bytes.Cut(segment, []byte(";"))
		if isDots(bytes.ReplaceAll(bytes.ToLower(segment), []byte("%2e"), []byte("."))) {
			return errDots
		}
	}
	return nil
}

var errDots = errors.New(`"." and ".." would address another resource`)

func isDots(text []byte) bool { return string(text) == "." || string(text) == ".." }
