package spec

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/sturdy/sturdy/generator/internal/tree"
)

// component is a schema that references point at. It is cleaned after everything
// that stands in the main file, so that one which also has a place there keeps it,
// and so that a long chain of references does not recurse.
type component struct {
	node  *tree.Node
	key   string
	place Place
}

type namedSchema struct {
	place *Place
	key   string
}

// document cleans the main file, and lists the schemas that it names.
func (c *cleaner) document(root *tree.Node) (*yaml.Node, []namedSchema) {
	var names []namedSchema
	for _, m := range c.namedSchemas().Entries() {
		n, at := m.Value, Place{Role: RoleSchema, Name: m.Key, Node: m.Value}
		// A schema that is only a pointer into another file lends its name to that file's.
		if ref := n.Get("$ref"); len(n.Fields) == 1 && ref.Is(tree.String) && !strings.HasPrefix(ref.Text, "#") {
			if t, err := c.files.find(ref, ref.Text); err == nil && t.node.Position().File != root.Position().File {
				n = t.node
				c.keys[m.Value] = c.share(n, at)
			}
		}
		names = append(names, namedSchema{&at, c.share(n, at)})
	}
	for _, shared := range slices.Clone(c.queue) {
		c.clean(schemaObject, shared.node, shared.place)
	}
	return c.clean(documentObject, root, Place{}), names
}

// namedSchemas finds the mapping in which the main file names its schemas. Like the
// components around it, it may stand in another file.
func (c *cleaner) namedSchemas() *tree.Node {
	root := c.files.main.root
	n := root.Get("components")
	if n != nil {
		n = c.ownCopy(mapObject, n)
	}
	if n = cmp.Or(n.Get("schemas"), root.Get("definitions")); n != nil {
		c.files.schemas = c.ownCopy(mapObject, n)
	}
	return c.files.schemas
}

// share makes n a component, and returns its key.
func (c *cleaner) share(n *tree.Node, at Place) string {
	key, ok := c.keys[n]
	if !ok {
		key = "c" + strconv.Itoa(len(c.queue))
		c.keys[n] = key
		c.queue = append(c.queue, component{n, key, at})
	}
	return key
}

// components cleans every schema that is referred to, and those that they refer to.
func (c *cleaner) components() *yaml.Node {
	schemas := mapping()
	for i := 0; i < len(c.queue); i++ {
		shared := c.queue[i]
		put(schemas, shared.key, c.clean(schemaObject, shared.node, shared.place))
	}
	if !c.report.Failed() {
		c.checkChains()
	}
	return schemas
}

func refTo(key string) *yaml.Node {
	return put(mapping(), "$ref", str(schemaPrefix+key))
}

// reference cleans an object that has a $ref. Only schemas can form cycles and
// need to stay references; any other object is put in the reference's place.
func (c *cleaner) reference(as *object, n *tree.Node, at Place) *yaml.Node {
	if as != schemaObject {
		t, ok := c.follow(as, n)
		if !ok {
			return nil
		}
		if as.section != "" {
			at = t.place(as.section)
		}
		return c.clean(as, t.node, at)
	}
	if slices.ContainsFunc(n.Fields, func(m tree.Field) bool { return c.countsBesideRef(m.Key) }) {
		return c.clean(as, n, at)
	}
	t, ok := c.target(as, n.Get("$ref"))
	if !ok {
		return mapping()
	}
	return refTo(c.share(t.node, t.place(RoleSchema)))
}

func (c *cleaner) countsBesideRef(key string) bool {
	return slices.Contains(annotations, key) ||
		c.version == openapi31 && (schemaObject.keys[key] != nil || key == "enum" || key == "const")
}

// follow goes along a chain of references to the object at its end.
func (c *cleaner) follow(as *object, n *tree.Node) (target, bool) {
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
	c.report.Errorf(n.Position(), "$ref %q leads in a circle, or through more than %d others, and does not reach %s", n.Get("$ref").Text, maxChain, as.noun)
	return t, false
}

// target finds what one $ref points at, as the kind of object that is wanted.
func (c *cleaner) target(as *object, ref *tree.Node) (target, bool) {
	t, err := c.files.find(ref, ref.Text)
	if err != nil {
		c.report.Errorf(ref.Position(), "%v", err)
		return t, false
	}
	if t.node.Kind != tree.Map && (as != schemaObject || t.node.Kind != tree.Bool) && t.node.Kind != tree.Null {
		c.report.Errorf(ref.Position(), "$ref %q points at %s, where %s is needed", ref.Text, t.node.Kind, as.noun)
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

// ownCopy returns the object that n is or refers to, with n's other keys on top,
// as a node that nothing else shares.
func (c *cleaner) ownCopy(as *object, n *tree.Node) *tree.Node {
	if n.Kind != tree.Map {
		return n.DeepCopy()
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
