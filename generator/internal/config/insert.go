package config

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// location is a value in the file. key is nil for an item of a list, and parent is nil for the root.
type location struct{ parent, key, value *yaml.Node }

// fieldsOf returns the fields that a mapping spells out, which leaves out those that it merges.
func fieldsOf(n *yaml.Node) map[string]location {
	fields := map[string]location{}
	if n != nil && n.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(n.Content, 2) {
			fields[pair[0].Value] = location{n, pair[0], pair[1]}
		}
	}
	return fields
}

// find returns the value at a path of keys and list indexes, or the zero location if there is none.
func (f *File) find(path []string) (location, error) {
	at := location{value: f.root}
	for _, step := range path {
		if i, err := strconv.Atoi(step); err == nil && at.value.Kind == yaml.SequenceNode && i < len(at.value.Content) {
			at = location{parent: at.value, value: at.value.Content[i]}
		} else if at = fieldsOf(at.value)[step]; at.value == nil {
			break
		}
		if at.value.Kind == yaml.AliasNode {
			return at, f.errorAt(at.value, "cannot edit the alias *%s, because other settings share its value; write it out in full",
				at.value.Value)
		}
	}
	return at, nil
}

// replaceValue returns the splice that replaces the value of a field.
func (f *File) replaceValue(field location, text string) splice {
	if !isEmpty(field.value) {
		return splice{f.start(field.value), f.end(field.value), text}
	}
	offset := f.afterColon(field.key)
	if offset == f.end(field.key) {
		return splice{offset, offset, ": " + text}
	}
	return splice{offset, offset, " " + text}
}

// item is the text of a new item of a list, or of a new field of a mapping, with its comment.
type item struct{ text, comment string }

var emptyBrackets = map[yaml.Kind]string{yaml.MappingNode: "{}", yaml.SequenceNode: "[]"}

// appendTo adds items to the mapping or list at a path. It creates what is missing along the path.
func (f *File) appendTo(path []string, kind yaml.Kind, items []item) error {
	at, err := f.find(path)
	if err != nil {
		return err
	}
	switch n, last := at.value, len(path)-1; {
	case n == nil:
		err = f.appendTo(path[:last], yaml.MappingNode, []item{{text: f.quote(path[last]) + ": null"}})
		if created, _ := f.find(path); err == nil && created.value == nil {
			return f.errorAt(f.root, "cannot add %s to this file; add it yourself", path[last])
		}
	case at.key != nil && !isFlow(at.parent) && (isNull(n) || n.Kind == kind && f.isBareBrackets(n)):
		return f.apply(f.startBlock(at, kind, items)...)
	case at.key != nil && isNull(n):
		err = f.apply(f.replaceValue(at, emptyBrackets[kind]))
	case n.Kind != kind:
		noun := map[yaml.Kind]string{yaml.MappingNode: "a mapping", yaml.SequenceNode: "a list"}[kind]
		return f.errorAt(n, "cannot add to this value, because it is not %s", noun)
	case isFlow(n):
		return f.apply(f.extendFlow(at, items)...)
	default:
		indent := f.blockIndent(n)
		end := f.blockEnd(f.end(n), indent)
		return f.apply(splice{end, end, blockLines(indent, kind, items)})
	}
	if err != nil {
		return err
	}
	return f.appendTo(path, kind, items)
}

// isBareBrackets reports whether a collection is {} or [], without a comment or an anchor.
func (f *File) isBareBrackets(n *yaml.Node) bool {
	return len(n.Content) == 0 && strings.ReplaceAll(f.text[f.start(n):f.end(n)], " ", "") == emptyBrackets[n.Kind]
}

// startBlock replaces the null or empty value of a field with a block of items.
func (f *File) startBlock(field location, kind yaml.Kind, items []item) []splice {
	from := f.afterColon(field.key)
	to := from
	if !isEmpty(field.value) {
		from, to = len(strings.TrimRight(f.text[:f.start(field.value)], " \t")), f.end(field.value)
	}
	outer := f.blockIndent(field.parent)
	end := f.blockEnd(to, outer+" ")
	return []splice{{from, to, ""}, {end, end, blockLines(outer+strings.ReplaceAll(f.indentStep(), "\t", " "), kind, items)}}
}

// blockLines returns items as lines, each of which starts with its line break.
func blockLines(indent string, kind yaml.Kind, items []item) string {
	dash := ""
	if kind == yaml.SequenceNode {
		dash = "- "
	}
	var out strings.Builder
	for _, each := range items {
		lines := strings.Split(each.text, "\n")
		if len(lines) > 1 {
			out.WriteString("\n") // a blank line sets off an item of several lines
		}
		out.WriteString("\n" + indent + dash + lines[0] + commentText(each.comment))
		for _, line := range lines[1:] {
			out.WriteString(strings.TrimRight("\n"+indent+"  "+line, " "))
		}
	}
	return out.String()
}

// extendFlow adds items to a collection in brackets. The items get their own lines if they have
// comments, or if the collection is already written on several lines.
func (f *File) extendFlow(at location, items []item) []splice {
	n := at.value
	lastEnd, closing := f.lastItemEnd(n), f.end(n)-1
	var splices []splice
	if len(n.Content) > 0 && !strings.HasPrefix(f.text[f.skip(spaceAndComments, lastEnd):], ",") {
		splices = append(splices, splice{lastEnd, lastEnd, ","})
	}
	hasComments := !f.isJSON && slices.ContainsFunc(items, func(each item) bool { return each.comment != "" })
	ownLines := hasComments || f.spansLines(n) || len(n.Content) == 0 && at.parent != nil && f.spansLines(at.parent)
	separator := " "
	if ownLines {
		separator = "\n" + f.flowIndent(n)
	}
	var text strings.Builder
	for i, each := range items {
		if ownLines || i > 0 || len(n.Content) > 0 {
			text.WriteString(separator)
		}
		if text.WriteString(each.text); i < len(items)-1 {
			text.WriteString(",")
		}
		if hasComments {
			text.WriteString(commentText(each.comment))
		}
	}
	offset := len(strings.TrimRight(f.text[:closing], " \t"+lineBreaks))
	switch {
	case f.lineEnd(offset) < closing: // the closing bracket has its own line
		offset = f.lineEnd(offset)
	case hasComments:
		text.WriteString(separator)
	case ownLines && f.isJSON:
		text.WriteString("\n" + f.indentAt(f.contentStart(n)))
	}
	return append(splices, splice{offset, offset, text.String()})
}

// flowIndent returns the indentation for a new line in a collection in brackets.
func (f *File) flowIndent(n *yaml.Node) string {
	opening := f.contentStart(n)
	for _, child := range n.Content {
		start := f.start(child)
		if indent := f.indentAt(start); !isEmpty(child) && start > f.lineEnd(opening) && f.lineStart(start)+len(indent) == start {
			return indent
		}
	}
	return f.indentAt(opening) + f.indentStep()
}

// commentText returns a comment for the end of a line. No character in it can end the comment.
func commentText(comment string) string {
	words := strings.FieldsFunc(comment, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	if len(words) == 0 {
		return ""
	}
	return " # " + strings.ToValidUTF8(strings.Join(words, " "), "\uFFFD")
}
