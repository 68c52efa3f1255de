package lower

import (
	"cmp"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// xmlName returns how a member is written in XML, where that is not as its name.
func (l *lowerer) xmlName(m *merged, member string) model.XMLName {
	declared := l.xmlOf(m)
	nodeType := declared.Get("nodeType").String()
	if nodeType == "text" || nodeType == "cdata" || declared.Get("x-text").True() {
		return model.XMLName{Name: "#text"}
	}
	x := xmlNode(declared, member)
	x.Attribute = nodeType == "attribute" || declared.Get("attribute").True()
	if items := m.items(); items != nil && !x.Attribute {
		// The name of a list that is not wrapped means nothing.
		name := member
		if nodeType == "element" || declared.Get("wrapped").True() {
			x.Wrapper, name = x.Name, cmp.Or(declared.Get("name").String(), member)
		}
		item := xmlNode(l.xmlOf(l.merge(items...)), name)
		x.Name, x.Namespace = item.Name, cmp.Or(item.Namespace, x.Namespace)
	}
	if x.Name == member {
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

// xmlElement names an element that is no member: as its schema says, else after the schema.
func (l *lowerer) xmlElement(schemas []*schema, fallback string) model.XMLName {
	if s := l.referent(schemas[0]); l.isNamed(s) {
		fallback = l.place(s).Name
	}
	return xmlNode(l.xmlOf(l.merge(schemas...)), fallback)
}

// xmlOf returns the XML Object of the most derived schema that has one.
func (l *lowerer) xmlOf(m *merged) *tree.Node {
	var declared *tree.Node
	for _, s := range m.parts {
		declared = cmp.Or(l.written(s, "xml"), declared)
	}
	return declared
}

func xmlNode(declared *tree.Node, fallback string) model.XMLName {
	x := model.XMLName{Name: cmp.Or(declared.Get("name").String(), fallback), Namespace: declared.Get("namespace").String()}
	if prefix := declared.Get("prefix").String(); prefix != "" {
		x.Name = prefix + ":" + x.Name
	}
	return x
}

// keepXMLNamesApart calls members by their own names where two would take one from
// their schema, as a billing and a shipping address would.
func keepXMLNamesApart(fields []*model.Field) {
	element := func(f *model.Field) model.XMLName {
		x := f.XML
		x.Name = cmp.Or(x.Name, f.Wire)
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
