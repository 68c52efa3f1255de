package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// source is YAML text together with its nodes. The YAML library reports only the line and column
// at which a node starts, so the methods of source find the byte offsets of its start and end.
type source struct {
	text       string
	root       *yaml.Node
	lineStarts []int
}

// lineBreaks are the characters at which the YAML library starts a new line.
const lineBreaks = "\r\n\u0085\u2028\u2029"

var (
	lineBreak = regexp.MustCompile("\r\n|[" + lineBreaks + "]")
	// These match at the start of the remaining text.
	spaceAndComments = regexp.MustCompile(`^(?:[ \t` + lineBreaks + `]|#[^` + lineBreaks + `]*)*`)
	anchorOrTag      = regexp.MustCompile(`^[&!][^\s,\[\]{}` + lineBreaks + `]*`)
	quotedScalar     = regexp.MustCompile(`^(?s:"(?:\\.|[^"\\])*"|'(?:''|[^'])*')`)
	indentAndDashes  = regexp.MustCompile(`^(?:[ \t]|- )*`)
)

func parseSource(text string) (*source, error) {
	s := &source{text: text, lineStarts: []int{0}}
	for _, match := range lineBreak.FindAllStringIndex(text, -1) {
		s.lineStarts = append(s.lineStarts, match[1])
	}
	// Like package tree, skip the documents that are empty.
	for decoder := yaml.NewDecoder(strings.NewReader(text)); s.root == nil || isNull(s.root); {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			return nil, err
		}
		s.root = document.Content[0]
	}
	return s, nil
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// isEmpty reports whether a value is left out, as in "key:".
func isEmpty(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style == 0 && n.Anchor == ""
}

// isFlow reports whether a mapping or list is written in brackets.
func isFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }

// start returns the offset of a node, including its anchor and tag.
func (s *source) start(n *yaml.Node) int {
	offset := s.lineStarts[min(n.Line, len(s.lineStarts))-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[offset:])
		offset += size
	}
	return offset
}

// contentStart returns the offset of a node after its anchor and tag.
func (s *source) contentStart(n *yaml.Node) int {
	offset := s.start(n)
	for anchorOrTag.MatchString(s.text[offset:]) {
		offset = s.skip(spaceAndComments, s.skip(anchorOrTag, offset))
	}
	return offset
}

// end returns the offset after the last character of a node.
func (s *source) end(n *yaml.Node) int {
	switch {
	case n.Kind == yaml.AliasNode:
		return s.start(n) + len("*"+n.Value)
	case n.Kind == yaml.ScalarNode:
		return s.scalarEnd(n)
	case !s.hasBrackets(n):
		return s.lastItemEnd(n)
	}
	offset := s.skip(spaceAndComments, s.lastItemEnd(n))
	if strings.HasPrefix(s.text[offset:], ",") {
		offset = s.skip(spaceAndComments, offset+1)
	}
	return min(offset+1, len(s.text))
}

// hasBrackets is false for a block collection, and for the mapping in [key: value].
func (s *source) hasBrackets(n *yaml.Node) bool {
	return isFlow(n) && (len(n.Content) == 0 || s.start(n.Content[0]) > s.contentStart(n))
}

// lastItemEnd returns the offset after a collection's last item, or else after its opening bracket.
func (s *source) lastItemEnd(n *yaml.Node) int {
	last := len(n.Content) - 1
	switch {
	case last < 0:
		return s.contentStart(n) + 1
	case n.Kind == yaml.MappingNode && isEmpty(n.Content[last]):
		return s.afterColon(n.Content[last-1])
	}
	return s.end(n.Content[last])
}

// afterColon returns the offset after the colon that follows a key, or after a key that has none.
func (s *source) afterColon(key *yaml.Node) int {
	end := s.end(key)
	if colon := s.skip(spaceAndComments, end); strings.HasPrefix(s.text[colon:], ":") {
		return colon + 1
	}
	return end
}

func (s *source) scalarEnd(n *yaml.Node) int {
	offset := s.contentStart(n)
	switch {
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return s.skip(quotedScalar, offset)
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		offset = s.lineEnd(offset)
	case n.Value == "":
		return s.skip(anchorOrTag, s.start(n))
	}
	// Without quotes there are no escapes, so only the white space differs from the value.
	for word := range strings.FieldsSeq(n.Value) {
		if i := strings.Index(s.text[offset:], word); i >= 0 {
			offset += i + len(word)
		}
	}
	return offset
}

func (s *source) skip(pattern *regexp.Regexp, offset int) int {
	return offset + len(pattern.FindString(s.text[offset:]))
}

// lineAt returns the index of the line that holds an offset.
func (s *source) lineAt(offset int) int {
	i, _ := slices.BinarySearch(s.lineStarts, offset+1)
	return i - 1
}

func (s *source) lineStart(offset int) int { return s.lineStarts[s.lineAt(offset)] }

// lineEnd returns the offset of the next line break, or the end of the text.
func (s *source) lineEnd(offset int) int {
	if i := strings.IndexAny(s.text[offset:], lineBreaks); i >= 0 {
		return offset + i
	}
	return len(s.text)
}

func (s *source) spansLines(n *yaml.Node) bool { return s.lineEnd(s.start(n)) < s.end(n) }

// indentAt returns the indentation of the line that holds an offset. The dash of a list item counts
// as a space.
func (s *source) indentAt(offset int) string {
	return strings.ReplaceAll(indentAndDashes.FindString(s.text[s.lineStart(offset):]), "-", " ")
}

// blockIndent returns the indentation of the keys of a block mapping, or the dashes of a block list.
func (s *source) blockIndent(n *yaml.Node) string {
	first := s.contentStart(n)
	if n.Kind == yaml.MappingNode {
		first = s.start(n.Content[0])
	}
	return strings.Repeat(" ", first-s.lineStart(first))
}

// blockEnd returns the end of the line that holds an offset. If comments with at least the given
// indentation follow that line, it returns the end of the last of them, since they belong above.
func (s *source) blockEnd(offset int, indent string) int {
	end := s.lineEnd(offset)
	for _, start := range s.lineStarts[s.lineAt(end)+1:] {
		line := s.text[start:s.lineEnd(start)]
		if content := strings.TrimSpace(line); strings.HasPrefix(content, "#") && strings.HasPrefix(line, indent) {
			end = start + len(line)
		} else if content != "" {
			break
		}
	}
	return end
}

// newline returns the line ending that the text uses.
func (s *source) newline() string {
	if first := lineBreak.FindString(s.text); first == "\r\n" || first == "\r" {
		return first
	}
	return "\n"
}

// indentStep returns the indentation by which the text nests one mapping in another.
func (s *source) indentStep() string {
	var find func(n *yaml.Node) string
	find = func(n *yaml.Node) string {
		for i, child := range n.Content {
			if n.Kind == yaml.MappingNode && i%2 == 1 && child.Kind == yaml.MappingNode && len(child.Content) > 0 {
				outer, inner := s.indentAt(s.start(n.Content[i-1])), s.indentAt(s.start(child.Content[0]))
				if step, ok := strings.CutPrefix(inner, outer); ok && step != "" {
					return step
				}
			}
			if step := find(child); step != "" {
				return step
			}
		}
		return ""
	}
	if len(s.root.Content) == 0 {
		return "  "
	}
	return cmp.Or(find(s.root), s.indentAt(s.start(s.root.Content[0])), "  ")
}

// splice replaces the text between two offsets.
type splice struct {
	from, to int
	text     string
}

// spliced returns the result of the splices, which must not overlap.
func (s *source) spliced(splices ...splice) (*source, error) {
	slices.SortStableFunc(splices, func(a, b splice) int { return a.from - b.from })
	var out strings.Builder
	copied, newline := 0, s.newline()
	for _, each := range splices {
		out.WriteString(s.text[copied:max(copied, each.from)])
		out.WriteString(strings.ReplaceAll(each.text, "\n", newline))
		copied = max(copied, each.to)
	}
	return parseSource(out.String() + s.text[copied:])
}
