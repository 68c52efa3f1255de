package tree

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/sturdy/sturdy/generator/internal/diag"
)

const (
	// aliasAllowance is how many values aliases may add to any file. A large file
	// may also grow by one value for each of its bytes.
	aliasAllowance = 500_000
	// bytesPerValue is the length of text that counts as a further value.
	bytesPerValue = 64
)

// yamlNumber is the core schema of YAML 1.2, in which 1_000, 1:30 and 2024-03-01
// are text. So are octal and hexadecimal past 64 bits, such as an account's address.
var yamlNumber = regexp.MustCompile(`^(0o[01]?[0-7]{1,21}|0x[0-9a-fA-F]{1,16}|[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)$`)

type yamlReader struct {
	*parser
	anchors map[*yaml.Node]anchor
	size    int // values so far, with aliases written out
	deepest int // since the innermost open anchor began
}

type anchor struct {
	node         *Node
	size, height int
}

func (p *parser) parseYAML() (*Node, *diag.Diagnostic) {
	decoder := yaml.NewDecoder(bytes.NewReader(p.data))
	r := yamlReader{parser: p, anchors: map[*yaml.Node]anchor{}}
	var root *Node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, p.yamlError(err)
		}
		n, failure := r.value(document.Content[0], 0)
		switch {
		case failure != nil:
			return nil, failure
		case n.Kind == Null:
		case root != nil:
			return nil, diag.Errorf(n.Position(), "a second YAML document starts here; keep one document in a file")
		default:
			root = n
		}
	}
	if root == nil {
		return nil, p.errorf(1, 1, "the file is empty")
	}
	return root, nil
}

func (p *parser) yamlError(err error) *diag.Diagnostic {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return p.errorf(1, 1, "broken YAML: %v", err)
	}
	if load.Mark.Line == 0 { // a character that YAML forbids
		load.Mark.Line, load.Mark.Column = p.locate(load.Mark.Index)
	}
	if strings.Contains(load.Message, "exceeded max depth") { // the library's limit, far past ours
		return p.tooDeep(load.Mark.Line, load.Mark.Column)
	}
	message := load.Message
	if load.ContextMsg != "" && load.ContextMark.Line > 0 {
		message += " " + load.ContextMsg + " that starts at " + load.ContextMark.String()
	}
	return p.errorf(max(load.Mark.Line, 1), max(load.Mark.Column, 1), "broken YAML: %s%s", message, p.remedy(load.Mark.Line))
}

// slips are causes of broken syntax that are hard to see, or that a parser's own
// words do not name. Each is looked for in the line of the fault.
var slips = []struct {
	pattern *regexp.Regexp
	remedy  string
}{
	{regexp.MustCompile("^```"), "; remove the Markdown fence"},
	{regexp.MustCompile(`^ *\t`), "; indent with spaces, not tabs"},
	{regexp.MustCompile(`\x{A0}`), "; the line has a no-break space"},
}

func (p *parser) remedy(line int) string {
	for text := range bytes.Lines(p.data) {
		if line--; line > 0 {
			continue
		}
		for _, slip := range slips {
			if slip.pattern.Match(text) {
				return slip.remedy
			}
		}
		break
	}
	return ""
}

func (r *yamlReader) value(y *yaml.Node, depth int) (*Node, *diag.Diagnostic) {
	if y.Kind == yaml.AliasNode {
		return r.alias(y, depth)
	}
	if depth > maxDepth {
		return nil, r.tooDeep(y.Line, y.Column)
	}
	n := &Node{file: r.file, line: int32(y.Line), column: int32(y.Column)}
	sizeBefore, deepestBefore := r.size, r.deepest
	r.size, r.deepest = r.size+1+len(y.Value)/bytesPerValue, depth
	switch y.Kind {
	case yaml.MappingNode:
		if failure := r.mapping(n, y, depth); failure != nil {
			return nil, failure
		}
	case yaml.SequenceNode:
		n.Kind = List
		for _, child := range y.Content {
			item, failure := r.value(child, depth+1)
			if failure != nil {
				return nil, failure
			}
			n.Items = append(n.Items, item)
		}
	default:
		n.Kind, n.Text = scalarKind(y), y.Value
	}
	if y.Anchor != "" {
		r.anchors[y] = anchor{n, r.size - sizeBefore, r.deepest - depth}
	}
	r.deepest = max(r.deepest, deepestBefore)
	return n, nil
}

func (r *yamlReader) alias(y *yaml.Node, depth int) (*Node, *diag.Diagnostic) {
	a, ok := r.anchors[y.Alias]
	if !ok {
		return nil, r.errorf(y.Line, y.Column, "alias *%s stands inside its own anchor; write a cycle with $ref", y.Value)
	}
	if r.size += a.size; r.size > aliasAllowance+len(r.data) {
		return nil, r.errorf(y.Line, y.Column, "aliases expand the file to more than %d values, which is the limit for its size; share large parts with $ref", aliasAllowance+len(r.data))
	}
	if r.deepest = max(r.deepest, depth+a.height); r.deepest > maxDepth {
		return nil, r.tooDeep(y.Line, y.Column)
	}
	return a.node, nil
}

func (r *yamlReader) mapping(n *Node, y *yaml.Node, depth int) *diag.Diagnostic {
	n.Kind = Map
	var merged []*Node
	for pair := range slices.Chunk(y.Content, 2) {
		key, failure := r.value(pair[0], depth+1)
		if failure != nil {
			return failure
		}
		value, failure := r.value(pair[1], depth+1)
		switch {
		case failure != nil:
			return failure
		case key.Kind >= List:
			return diag.Errorf(key.Position(), "a key must be text, not %s; put it in quotes", key.Kind)
		case key.Text != "<<" || pair[0].Style != 0:
			n.Fields = append(n.Fields, Field{key.Text, value, key.line, key.column})
		case value.Kind == List:
			merged = append(merged, value.Items...)
		default:
			merged = append(merged, value)
		}
	}
	n.Fields = r.sorted(n.Fields)
	if merged == nil {
		return nil
	}
	for _, from := range merged {
		if from.Kind != Map {
			return diag.Errorf(from.Position(), "<< merges mappings, not %s", from.Kind)
		}
	}
	n.Fields = n.Merged(merged...).Fields
	return nil
}

func scalarKind(y *yaml.Node) Kind {
	tagged := y.Style&yaml.TaggedStyle != 0
	if tagged && y.Tag == "!!str" || !tagged && y.Style != 0 {
		return String
	}
	switch y.Value {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return Bool
	}
	if y.Value[0] <= '9' && yamlNumber.MatchString(y.Value) {
		return Number
	}
	return String
}
