package lower

import (
	"cmp"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// xmlName returns how a property is written in XML. It leaves Name empty if that is the property's.
func (l *lowerer) xmlName(m *merged, property string) model.XMLName {
	declared := l.lastKeyword(m, "xml")
	nodeType := declared.Get("nodeType").String()
	if nodeType == "text" || nodeType == "cdata" || declared.Get("x-text").True() {
		return model.XMLName{Name: "#text"}
	}
	x := xmlNode(declared, property)
	x.Attribute = nodeType == "attribute" || declared.Get("attribute").True()
	if items := m.items(); items != nil && !x.Attribute {
		// OpenAPI ignores the XML name of a list that is not wrapped.
		name := property
		if nodeType == "element" || declared.Get("wrapped").True() {
			x.Wrapper, name = x.Name, cmp.Or(declared.Get("name").String(), property)
		}
		item := xmlNode(l.lastKeyword(l.merge(items...), "xml"), name)
		x.Name, x.Namespace = item.Name, cmp.Or(item.Namespace, x.Namespace)
	}
	if x.Name == property {
		x.Name = ""
	}
	return x
}

// xmlRoot names a body's root element, and the items of a root that is a list.
func (l *lowerer) xmlRoot(schemas []*schema) model.XMLName {
	root := l.xmlElement(schemas, "root")
	if items := l.merge(schemas...).items(); items != nil {
		root.Item = l.xmlElement(items, "item").Name
	}
	return root
}

// xmlElement names a root or an item: by its schema's XML name, or else by the schema's own name.
func (l *lowerer) xmlElement(schemas []*schema, fallback string) model.XMLName {
	if s := l.refTarget(schemas[0]); l.isNamed(s) {
		fallback = l.place(s).Name
	}
	return xmlNode(l.lastKeyword(l.merge(schemas...), "xml"), fallback)
}

func xmlNode(declared *tree.Node, fallback string) model.XMLName {
	x := model.XMLName{Name: cmp.Or(declared.Get("name").String(), fallback), Namespace: declared.Get("namespace").String()}
	if prefix := declared.Get("prefix").String(); prefix != "" {
		x.Name = prefix + ":" + x.Name
	}
	return x
}

// resolveXMLNameConflicts falls back to property names where two properties would take the same XML
// name from a shared schema, as a billing address and a shipping address would.
func resolveXMLNameConflicts(fields []*model.Field) {
	element := func(f *model.Field) model.XMLName {
		x := f.XML
		x.Name = cmp.Or(x.Name, f.WireName)
		return x
	}
	uses := map[model.XMLName]int{}
	for _, f := range fields {
		uses[element(f)]++
	}
	for _, f := range fields {
		if uses[element(f)] > 1 {
			f.XML.Name = ""
		}
	}
}
