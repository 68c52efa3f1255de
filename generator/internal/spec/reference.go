package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/sturdy/sturdy/generator/internal/tree"
)

// component is a schema that references point at. It is normalized after the main file, so that a
// schema written inline there keeps that place, and a long chain of references does not recurse.
type component struct {
	node  *tree.Node
	key   string
	place Place
}

// document normalizes the main file, and lists the schemas that it names.
func (c *normalizer) document(root *tree.Node) (*yaml.Node, []Named) {
	var names []Named
	for _, field := range c.namedSchemas().Entries() {
		n, at := field.Value, Place{Role: RoleSchema, Name: field.Key, Node: field.Value}
		// In "Tag: {$ref: other.yaml}", the schema in the other file takes the name Tag.
		if ref := n.Get("$ref"); len(n.Fields) == 1 && ref.Is(tree.String) && !strings.HasPrefix(ref.Text, "#") {
			if t, err := c.files.find(ref); err == nil && t.node.Position().File != root.Position().File {
				n = t.node
				c.keys[field.Value] = c.addComponent(n, at)
			}
		}
		names = append(names, Named{Place: &at, key: c.addComponent(n, at)})
	}
	for _, shared := range slices.Clone(c.queue) {
		c.normalize(schemaObject, shared.node, shared.place)
	}
	return c.normalize(documentObject, root, Place{}), names
}

// namedSchemas returns components/schemas or definitions. Either level may be a $ref to a file.
func (c *normalizer) namedSchemas() *tree.Node {
	root := c.files.main.root
	n := root.Get("components")
	if n != nil {
		n = c.resolvedCopy(mapObject, n)
	}
	if n = cmp.Or(n.Get("schemas"), root.Get("definitions")); n != nil {
		c.files.schemas = c.resolvedCopy(mapObject, n)
	}
	return c.files.schemas
}

// addComponent makes n a component, unless it is one already, and returns its key.
func (c *normalizer) addComponent(n *tree.Node, at Place) string {
	key, ok := c.keys[n]
	if !ok {
		key = "c" + strconv.Itoa(len(c.queue))
		c.keys[n] = key
		c.queue = append(c.queue, component{n, key, at})
	}
	return key
}

// components normalizes every schema that is referred to, directly or indirectly.
func (c *normalizer) components() *yaml.Node {
	schemas := mapping()
	for i := 0; i < len(c.queue); i++ {
		shared := c.queue[i]
		put(schemas, shared.key, c.normalize(schemaObject, shared.node, shared.place))
	}
	return schemas
}

func refTo(key string) *yaml.Node {
	return put(mapping(), "$ref", str(schemaPrefix+key))
}

// reference normalizes an object that has a $ref. Only schemas can form cycles, so only they remain
// references. Any other reference is replaced by its target.
func (c *normalizer) reference(as *object, n *tree.Node, at Place) *yaml.Node {
	if as != schemaObject {
		t, ok := c.follow(as, n)
		if !ok {
			return nil
		}
		if as.section != "" {
			at = t.place(as.section)
		}
		return c.normalize(as, t.node, at)
	}
	if slices.ContainsFunc(n.Fields, func(field tree.Field) bool { return c.appliesNextToRef(field.Key) }) {
		return c.normalize(as, n, at)
	}
	t, ok := c.target(as, n.Get("$ref"))
	if !ok {
		return c.normalize(as, n.NewMap(), at) // a placeholder, in case no selected operation needs the schema
	}
	return refTo(c.addComponent(t.node, t.place(RoleSchema)))
}

func (c *normalizer) appliesNextToRef(key string) bool {
	return slices.Contains(annotations, key) ||
		c.version == openapi31 && (schemaObject.keys[key] != nil || key == "enum" || key == "const")
}

// follow returns the object at the end of a chain of references.
func (c *normalizer) follow(as *object, n *tree.Node) (target, bool) {
	t := target{node: n}
	for range maxChain + 1 {
		ref := t.node.Get("$ref")
		if !ref.Is(tree.String) {
			return t, true
		}
		var ok bool
		if t, ok = c.target(as, ref); !ok {
			return t, false
		}
	}
	c.addBrokenRef(as, n.Get("$ref"), fmt.Errorf("$ref %q forms a cycle, or leads through more than %d others, and does not reach %s",
		n.Get("$ref").Text, maxChain, as.noun))
	return t, false
}

// target resolves one $ref, and adapts the target if it is the wrong kind of component.
func (c *normalizer) target(as *object, ref *tree.Node) (target, bool) {
	t, err := c.files.find(ref)
	if err != nil {
		c.addBrokenRef(as, ref, err)
		return t, false
	}
	if t.node.Kind != tree.Map && (as != schemaObject || t.node.Kind != tree.Bool) && t.node.Kind != tree.Null {
		c.addBrokenRef(as, ref, fmt.Errorf("$ref %q points at %s, where %s is needed", ref.Text, t.node.Kind, as.noun))
		return t, false
	}
	switch section := t.section(); {
	case as == schemaObject && section != "" && section != RoleSchema && schemaIn(t.node) != nil:
		c.report.Warnf(ref.Position(), "$ref %q is not a schema; the schema inside it is used", ref.Text)
		t.node = schemaIn(t.node)
	case section == RoleSchema && (as == responseObject || as == bodyObject) && schemaIn(t.node) == nil:
		c.report.Warnf(ref.Position(), "$ref %q is a schema, not %s; it is read as the JSON body", ref.Text, as.noun)
		if t.node = ref.NestedIn("schema", "$ref"); c.version != swagger2 {
			t.node = t.node.NestedIn("content", "application/json")
		}
	}
	return t, true
}

// resolvedCopy returns a copy of n that is safe to change. If n has a $ref, the result is the
// target, with n's other keys overriding the target's.
func (c *normalizer) resolvedCopy(as *object, n *tree.Node) *tree.Node {
	if n.Kind != tree.Map {
		return new(*n)
	}
	t, ok := c.follow(as, n)
	if !ok {
		return n.NewMap()
	}
	out := t.node.Copy()
	if t.node != n {
		out.Fields = n.Without("$ref").MergedWith(t.node).Fields
	}
	return out
}
