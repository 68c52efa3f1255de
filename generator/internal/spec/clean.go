package spec

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// cleaner copies the trees that were read into one that kin-openapi can read.
type cleaner struct {
	version version
	files   *files
	report  *diag.List

	selection *selection

	places []*Place
	done   map[use]cleaned
	keys   map[*tree.Node]string // of the schemas that became components
	queue  []component

	size      int // in values, with what is shared written out
	overgrown bool
}

type cleaned struct {
	node *yaml.Node
	size int
}

// use is a node read as one kind of object. A Swagger 2.0 parameter, for one, is
// read both as a parameter and as a schema.
type use struct {
	node *tree.Node
	as   *object
}

// object is the grammar of one kind of object. Keys that it lacks are dropped.
type object struct {
	noun    string
	section Role // of the components, if the object can be one
	keys    map[string]rule
	// repair may return a mended node to read in n's place, or nil to drop it.
	repair func(c *cleaner, n *tree.Node, at *Place) *tree.Node
}

// rule cleans the value of one key of the object at the given place, or returns
// nil to drop it.
type rule func(c *cleaner, key string, n *tree.Node, at *Place) *yaml.Node

func newCleaner(v version, f *files, report *diag.List) *cleaner {
	return &cleaner{version: v, files: f, report: report, done: map[use]cleaned{}, keys: map[*tree.Node]string{}}
}

// read cleans n, which may be a reference, as an object that stands at the
// given place.
func (c *cleaner) read(as *object, n *tree.Node, at Place) *yaml.Node {
	if n.Get("$ref").Is(tree.String) {
		return c.reference(as, n, at)
	}
	return c.clean(as, n, at)
}

func (c *cleaner) clean(as *object, n *tree.Node, at Place) *yaml.Node {
	u := use{n, as}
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
		c.report.Errorf(ref.Position(), "$ref is empty; put its value in quotes, since # starts a comment in YAML")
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
		for _, m := range n.Fields {
			if rule := as.keys[m.Key]; rule != nil && m.Value.Kind != tree.Null {
				put(out, m.Key, rule(c, m.Key, m.Value, place))
			}
		}
		put(out, placeKey, str(strconv.Itoa(place.ID)))
	}
	c.done[u] = cleaned{out, c.size - before}
	return out
}

// expect reports whether n is of the given kind, and warns if it is something
// else that says anything.
func (c *cleaner) expect(kind tree.Kind, what string, n *tree.Node) bool {
	if n.Kind == kind {
		return true
	}
	if n.Text != "" && n.Kind != tree.Null || len(n.Items) > 0 || len(n.Fields) > 0 {
		c.report.Warnf(n.Position(), "%s must be %s, not %s; it is ignored", what, kind, n.Kind)
	}
	return false
}

func text(c *cleaner, key string, n *tree.Node, _ *Place) *yaml.Node {
	if n.Scalar() || c.expect(tree.String, key, n) {
		c.grow(len(n.Text)/tree.BytesPerValue, n)
		return str(n.Text)
	}
	return nil
}

func flag(c *cleaner, key string, n *tree.Node, _ *Place) *yaml.Node {
	switch strings.ToLower(n.String()) {
	case "true", "yes", "on":
		return boolean(true)
	case "false", "no", "off":
		return boolean(false)
	}
	c.expect(tree.Bool, key, n)
	return nil
}

func count(_ *cleaner, _ string, n *tree.Node, _ *Place) *yaml.Node {
	if i, err := strconv.ParseUint(n.String(), 10, 31); err == nil {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: strconv.FormatUint(i, 10)}
	}
	return nil
}

// listOf applies a rule to each item. A lone value is a list of one.
func listOf(each rule) rule {
	return func(c *cleaner, key string, n *tree.Node, at *Place) *yaml.Node {
		items := n.Items
		if n.Kind != tree.List {
			items = []*tree.Node{n}
		}
		out := sequence()
		for _, item := range items {
			if !c.grow(1, item) || item.Kind == tree.Null {
				continue
			}
			if clean := each(c, key, item, at); clean != nil {
				out.Content = append(out.Content, clean)
			}
		}
		return out
	}
}

// mapOf applies a rule to each member.
func mapOf(each rule) rule {
	return func(c *cleaner, key string, n *tree.Node, at *Place) *yaml.Node {
		if !c.expect(tree.Map, key, n) {
			return nil
		}
		out := mapping()
		for _, m := range n.Fields {
			if c.grow(1+len(m.Key)/tree.BytesPerValue, m.Value) {
				put(out, m.Key, each(c, m.Key, m.Value, at))
			}
		}
		return out
	}
}

// orRef lets a whole map stand in another file. The standard has no $ref there, but
// the tools that bundle descriptions follow one.
func orRef(r rule) rule {
	return func(c *cleaner, key string, n *tree.Node, at *Place) *yaml.Node {
		if ref := n.Get("$ref"); ref.Is(tree.String) {
			if t, err := c.files.find(ref, ref.Text); err == nil && t.section() != "" {
				c.report.Warnf(ref.Position(), "$ref %q is one entry, where %s needs all of them; it is ignored", ref.Text, key)
				return r(c, key, n.Without("$ref"), at)
			}
			n = c.ownCopy(mapObject, n)
		}
		return r(c, key, n, at)
	}
}

// withoutExtensions is for the maps whose x- keys are not entries.
func withoutExtensions(each rule) rule {
	return func(c *cleaner, key string, n *tree.Node, at *Place) *yaml.Node {
		if strings.HasPrefix(key, "x-") {
			return nil
		}
		return each(c, key, n, at)
	}
}

// named reads an object that its key names within its parent.
func named(as *object, role Role) rule {
	return func(c *cleaner, key string, n *tree.Node, at *Place) *yaml.Node {
		return c.read(as, n, Place{Parent: at, Role: role, Name: key})
	}
}

// child reads an object of which its parent has one.
func child(as *object, role Role) rule {
	return func(c *cleaner, _ string, n *tree.Node, at *Place) *yaml.Node {
		return c.read(as, n, Place{Parent: at, Role: role})
	}
}

// part reads an object that is known by its parent's name.
func part(as *object) rule {
	return func(c *cleaner, _ string, n *tree.Node, at *Place) *yaml.Node {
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
