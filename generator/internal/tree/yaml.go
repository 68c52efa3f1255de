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

// aliasAllowance is how many values aliases may add to a file, plus one for each byte of the file.
const aliasAllowance = 500_000

// yamlNumber matches a number in the core schema of YAML 1.2, where 1_000, 1:30 and 2024-03-01 are
// strings. Octal or hexadecimal past 64 bits, such as an account address, is a string too.
var yamlNumber = regexp.MustCompile(`^(0o[01]?[0-7]{1,21}|0x[0-9a-fA-F]{1,16}|[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)$`)

type yamlReader struct {
	*parser
	anchors map[*yaml.Node]*Node
	aliased int              // the number of values that aliases have added so far
	failure *diag.Diagnostic // the first error
}

func (p *parser) parseYAML() (*Node, *diag.Diagnostic) {
	decoder := yaml.NewDecoder(bytes.NewReader(p.data))
	r := yamlReader{parser: p, anchors: map[*yaml.Node]*Node{}}
	var root *Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, p.yamlError(err)
		}
		switch n := r.value(document.Content[0], 0); {
		case r.failure != nil:
			return nil, r.failure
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
	if strings.Contains(load.Message, "exceeded max depth") { // the library has no error value for its limit
		return p.tooDeep(load.Mark.Line, load.Mark.Column)
	}
	message := load.Message
	if load.ContextMsg != "" && load.ContextMark.Line > 0 {
		message += " " + load.ContextMsg + " that starts at " + load.ContextMark.String()
	}
	line := max(load.Mark.Line, 1)
	return p.errorf(line, max(load.Mark.Column, 1), "broken YAML: %s%s", message, p.syntaxHint(line))
}

// syntaxHints name causes of syntax errors that are hard to see, and that the YAML library's message
// does not explain. Each pattern is matched against the line of the error.
var syntaxHints = []struct {
	pattern *regexp.Regexp
	text    string
}{
	{regexp.MustCompile("^```"), "; remove the Markdown fence"},
	{regexp.MustCompile(`^ *\t`), "; indent with spaces, not tabs"},
	{regexp.MustCompile(`\x{A0}`), "; the line has a no-break space"},
}

func (p *parser) syntaxHint(line int) string {
	lines := bytes.SplitN(p.data, []byte("\n"), line+1)
	for _, hint := range syntaxHints {
		if line <= len(lines) && hint.pattern.Match(lines[line-1]) {
			return hint.text
		}
	}
	return ""
}

// value converts a YAML node. After an error, it returns null without reading further.
func (r *yamlReader) value(y *yaml.Node, depth int) *Node {
	n := &Node{position: r.at(y.Line, y.Column)}
	switch {
	case r.failure != nil:
	case depth > MaxDepth:
		r.failure = r.tooDeep(y.Line, y.Column)
	case y.Kind == yaml.AliasNode && r.anchors[y.Alias] == nil:
		r.failure = r.errorf(y.Line, y.Column, "alias *%s is inside its own anchor; write a cycle with $ref", y.Value)
	case y.Kind == yaml.AliasNode:
		return r.alias(y, depth)
	case y.Kind == yaml.MappingNode:
		r.mapping(n, y, depth)
	case y.Kind == yaml.SequenceNode:
		n.Kind = List
		for _, child := range y.Content {
			n.Items = append(n.Items, r.value(child, depth+1))
		}
	default:
		n.Kind, n.Text = scalarKind(y), y.Value
	}
	if y.Anchor != "" {
		r.anchors[y] = n
	}
	return n
}

func (r *yamlReader) alias(y *yaml.Node, depth int) *Node {
	values, height := r.anchors[y.Alias].Size()
	limit := aliasAllowance + len(r.data)
	if r.aliased += values; r.aliased > limit {
		r.failure = r.errorf(y.Line, y.Column, "aliases expand the file by over %d values; share large parts with $ref", limit)
	} else if depth+height > MaxDepth {
		r.failure = r.tooDeep(y.Line, y.Column)
	}
	return r.anchors[y.Alias]
}

func (r *yamlReader) mapping(n *Node, y *yaml.Node, depth int) {
	n.Kind = Map
	var merged []*Node // the values of the merge key, <<
	for pair := range slices.Chunk(y.Content, 2) {
		switch key, value := r.value(pair[0], depth+1), r.value(pair[1], depth+1); {
		case r.failure != nil:
			return
		case key.Kind >= List:
			r.failure = diag.Errorf(key.Position(), "a key must be text, not %s; put it in quotes", key.Kind)
		case key.Text != "<<" || pair[0].Style != 0:
			n.Fields = append(n.Fields, Field{key.Text, value, key.position})
		case value.Kind == List:
			merged = append(merged, value.Items...)
		default:
			merged = append(merged, value)
		}
	}
	n.Fields = r.sorted(n.Fields)
	if i := slices.IndexFunc(merged, func(from *Node) bool { return from.Kind != Map }); i >= 0 {
		r.failure = diag.Errorf(merged[i].Position(), "<< merges mappings, not %s", merged[i].Kind)
	} else if merged != nil {
		n.Fields = n.MergedWith(merged...).Fields
	}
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
