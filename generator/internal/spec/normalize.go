package spec

import (
	"errors"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// normalizer copies the parsed files into one tree that kin-openapi can decode.
type normalizer struct {
	version   version
	files     *files
	report    *diag.List
	selection *selection

	places []*Place
	done   map[nodeAs]normalizedNode
	keys   map[*tree.Node]string // the component key of each schema that is referred to
	queue  []component           // the schemas that are referred to, in the order in which they were found

	faults     []fault
	operations []selectedOperation

	size     int // the number of values in the normalized tree, with shared nodes expanded
	tooLarge bool
}

type normalizedNode struct {
	node *yaml.Node
	size int
}

// nodeAs is a node read as one kind of object. For example, a Swagger 2.0 parameter is read both as
// a parameter and as a schema.
type nodeAs struct {
	node *tree.Node
	as   *object
}

// object is the grammar of one kind of OpenAPI object. A key that has no rule is dropped.
type object struct {
	noun    string // names the object in messages
	section Role   // the section of components that can hold the object, if any
	keys    map[string]rule
	// repair returns n, a corrected copy of n, or nil to drop the object. It is optional.
	repair func(c *normalizer, n *tree.Node, at *Place) *tree.Node
}

// rule normalizes the value of one key of the object at a place. It returns nil to drop the key.
type rule func(c *normalizer, key string, n *tree.Node, at *Place) *yaml.Node

// read normalizes n, which may be a reference, as the object at the given place.
func (c *normalizer) read(as *object, n *tree.Node, at Place) *yaml.Node {
	if n.Get("$ref").Is(tree.String) {
		return c.reference(as, n, at)
	}
	return c.normalize(as, n, at)
}

func (c *normalizer) normalize(as *object, n *tree.Node, at Place) *yaml.Node {
	u := nodeAs{n, as}
	if out, ok := c.done[u]; ok {
		c.grow(out.size, n)
		return out.node
	}
	before := c.size
	if !c.grow(1+len(n.Fields), n) {
		return nil
	}
	if len(at.Name) > maxNameBytes {
		c.report.Errorf(n.Position(), "the name of %s is longer than %d bytes, which is the limit", as.noun, maxNameBytes)
		return nil
	}
	if ref := n.Get("$ref"); ref.Is(tree.Null) {
		c.addBrokenRef(as, ref, errors.New("$ref is empty; put its value in quotes, since # starts a comment in YAML"))
	}
	at.Node, at.source, at.ID = n, n, len(c.places)
	place := &at
	c.places = append(c.places, place)
	if as.repair != nil {
		n = as.repair(c, n, place)
	}
	var out *yaml.Node
	if n != nil && c.expect(tree.Map, as.noun, n) {
		place.Node = n
		out = mapping()
		for _, field := range n.Fields {
			if rule := as.keys[field.Key]; rule != nil && field.Value.Kind != tree.Null {
				put(out, field.Key, rule(c, field.Key, field.Value, place))
			}
		}
		put(out, placeKey, str(strconv.Itoa(place.ID)))
	}
	c.done[u] = normalizedNode{out, c.size - before}
	return out
}

// expect reports whether n has the given kind. If not, it warns, unless n is null or empty.
func (c *normalizer) expect(kind tree.Kind, what string, n *tree.Node) bool {
	if n.Kind == kind {
		return true
	}
	if n.Text != "" && n.Kind != tree.Null || len(n.Items) > 0 || len(n.Fields) > 0 {
		c.report.Warnf(n.Position(), "%s must be %s, not %s; it is ignored", what, kind, n.Kind)
	}
	return false
}

func text(c *normalizer, key string, n *tree.Node, _ *Place) *yaml.Node {
	if n.Scalar() || c.expect(tree.String, key, n) {
		c.grow(len(n.Text)/tree.BytesPerValue, n)
		return str(n.Text)
	}
	return nil
}

func flag(c *normalizer, key string, n *tree.Node, _ *Place) *yaml.Node {
	switch strings.ToLower(n.String()) {
	case "true", "yes", "on":
		return boolean(true)
	case "false", "no", "off":
		return boolean(false)
	}
	c.expect(tree.Bool, key, n)
	return nil
}

func count(_ *normalizer, _ string, n *tree.Node, _ *Place) *yaml.Node {
	if i, err := strconv.ParseUint(n.String(), 10, 31); err == nil {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: strconv.FormatUint(i, 10)}
	}
	return nil
}

// listOf applies a rule to each item. A single value counts as a list of one.
func listOf(each rule) rule {
	return func(c *normalizer, key string, n *tree.Node, at *Place) *yaml.Node {
		items := n.Items
		if n.Kind != tree.List {
			items = []*tree.Node{n}
		}
		out := sequence()
		for _, item := range items {
			if !c.grow(1, item) || item.Kind == tree.Null {
				continue
			}
			if normalized := each(c, key, item, at); normalized != nil {
				out.Content = append(out.Content, normalized)
			}
		}
		return out
	}
}

// mapOf applies a rule to each value of a mapping.
func mapOf(each rule) rule {
	return func(c *normalizer, key string, n *tree.Node, at *Place) *yaml.Node {
		if !c.expect(tree.Map, key, n) {
			return nil
		}
		out := mapping()
		for _, field := range n.Fields {
			if c.grow(1+len(field.Key)/tree.BytesPerValue, field.Value) {
				put(out, field.Key, each(c, field.Key, field.Value, at))
			}
		}
		return out
	}
}

// orRef allows a $ref in place of a whole mapping, such as "responses: {$ref: common.yaml}". The
// standard does not allow this, but the tools that bundle specs do.
func orRef(r rule) rule {
	return func(c *normalizer, key string, n *tree.Node, at *Place) *yaml.Node {
		if ref := n.Get("$ref"); ref.Is(tree.String) {
			if t, err := c.files.find(ref); err == nil && t.section() != "" {
				c.report.Warnf(ref.Position(), "$ref %q is one entry, where %s needs all of them; it is ignored", ref.Text, key)
				return r(c, key, n.Without("$ref"), at)
			}
			n = c.resolvedCopy(mapObject, n)
		}
		return r(c, key, n, at)
	}
}

// withoutExtensions skips the keys of a mapping that start with "x-".
func withoutExtensions(each rule) rule {
	return func(c *normalizer, key string, n *tree.Node, at *Place) *yaml.Node {
		if strings.HasPrefix(key, "x-") {
			return nil
		}
		return each(c, key, n, at)
	}
}

// named reads an object whose name is its key, such as a property.
func named(as *object, role Role) rule {
	return func(c *normalizer, key string, n *tree.Node, at *Place) *yaml.Node {
		return c.read(as, n, Place{Parent: at, Role: role, Name: key})
	}
}

// child reads an object that has a role but no name, such as an array's items.
func child(as *object, role Role) rule {
	return func(c *normalizer, _ string, n *tree.Node, at *Place) *yaml.Node {
		return c.read(as, n, Place{Parent: at, Role: role})
	}
}

// part reads an object that shares its parent's identity. See Place.Part.
func part(as *object) rule {
	return func(c *normalizer, _ string, n *tree.Node, at *Place) *yaml.Node {
		return c.read(as, n, at.part())
	}
}

func mapping() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"} }

func sequence() *yaml.Node { return &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq"} }

func str(s string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: s}
}

func boolean(b bool) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: strconv.FormatBool(b)}
}

func put(m *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	if value != nil {
		m.Content = append(m.Content, str(key), value)
	}
	return m
}
