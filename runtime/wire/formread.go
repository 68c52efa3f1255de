package wire

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// decodeForm reads repeated names as lists, and a[b][0] as nested values. The
// charset is that of the bytes which percent-decoding gives.
func (o Options) decodeForm(body []byte, charset string, into any) error {
	body = bytes.TrimPrefix(body, []byte(utf8Mark))
	target := outlineOf(reflect.TypeOf(into))
	if target.text && !target.structured() {
		return o.decodeText("", body, into)
	}
	type branch struct {
		parent *element
		name   string
	}
	root, branches := &element{}, map[branch]*element{}
	err := eachPair(string(bytes.TrimSpace(body)), func(name, value string) error {
		key, _, keyErr := decodeCharset([]byte(name), charset)
		text, _, textErr := decodeCharset([]byte(value), charset)
		if err := cmp.Or(keyErr, textErr); err != nil {
			return err
		}
		path := bracketPath(string(key), target)
		if len(path) > maxElementDepth {
			return errElementDepth
		}
		parent := root
		for _, step := range path[:len(path)-1] {
			b := branch{parent, step}
			if branches[b] == nil {
				branches[b] = &element{name: step}
				parent.children = append(parent.children, branches[b])
			}
			parent = branches[b]
		}
		parent.children = append(parent.children, &element{name: path[len(path)-1], text: text})
		return nil
	})
	if err != nil {
		return fmt.Errorf("the answer is not a form: %w", err)
	}
	return o.decodeMembers(root, into)
}

// bracketPath splits a[b][c] into its names, unless the target declares a member
// of that very name or has no room for a nested one.
func bracketPath(name string, target *outline) []string {
	first, rest, opened := strings.Cut(name, "[")
	rest, closed := strings.CutSuffix(rest, "]")
	if !opened || !closed || slices.ContainsFunc(target.objects, func(c objectChoice) bool {
		return c.member(name) != nil || !outlineOf(c.memberType(first)).structured()
	}) {
		return []string{name}
	}
	return append([]string{first}, strings.Split(rest, "][")...)
}

// decodeMembers reads the children of e as an object, even if there are none.
func (o Options) decodeMembers(e *element, into any) error {
	var t transcriber
	t.object(e, outlineOf(reflect.TypeOf(into)))
	return t.decode(o, into)
}
