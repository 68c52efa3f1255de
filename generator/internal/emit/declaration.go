package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/sturdy/sturdy/generator/internal/model"
)

func writeDeclaration(f *jen.File, d *model.Decl, comments *fieldComments) {
	f.Line()
	writeComment(f.Group, d.Deprecated, introduction(d), d.Doc)
	switch d.Form {
	case model.Alias:
		f.Type().Id(d.Name).Op("=").Add(typeCode(d.Target))
	case model.Defined:
		f.Type().Id(d.Name).Add(typeCode(d.Target))
	case model.Enum:
		writeEnum(f, d)
	case model.Properties:
		writeProperties(f, d)
	default:
		f.Type().Id(d.Name).StructFunc(func(g *jen.Group) { writeFields(g, d, comments) })
	}
	if d.Form <= model.Tuple {
		writeJSONMethods(f, d.Name)
	}
	if d.EdmTypes != nil {
		writeEdmTypes(f, d)
	}
}

// introduction returns the first paragraph of a type's doc comment, or "" if the type needs none.
func introduction(d *model.Decl) string {
	if d.PatchOf != nil {
		return d.Name + " is a partial update of [" + d.PatchOf.Name + "]. Only the fields that are set are sent."
	}
	switch d.Form {
	case model.Params:
		return d.Name + " are the inputs of [Client." + d.Owner.Name + "]."
	case model.Headers:
		return d.Name + " are the response headers of [Client." + d.Owner.Name + "], for source.CaptureHeaders."
	case model.Result:
		return d.Name + " is what [Client." + d.Owner.Name + "] returns. StatusCode says which other field is set."
	case model.Properties:
		return d.Name + " names the properties of [" + d.PropertiesOf.Name + "] in queries. Start from its zero value."
	case model.Union:
		return d.Name + " holds one of its variants. Unknown holds a value that matches no variant."
	}
	return ""
}

func writeFields(g *jen.Group, d *model.Decl, comments *fieldComments) {
	if d.Form == model.Result {
		g.Id("StatusCode").Int()
		g.Line()
	}
	// gofmt aligns adjacent fields, so a longer name or type would change every line of the struct.
	// A blank line between fields keeps such a diff to one line.
	for _, f := range d.Fields {
		comments.write(g, f)
		g.Id(f.Name).Add(typeCode(f.Type)).Tag(FieldTags(d, f))
		g.Line()
	}
	if name, tags := ExtraField(d); name != "" {
		g.Id(name).Add(typeCode(d.Target)).Tag(tags)
	} else {
		g.Id("_").Qual(wirePackage, "NoCompare")
	}
}

// oneLine is a function body that gofmt keeps on the line of its signature.
func oneLine(code jen.Code) *jen.Statement {
	return jen.Custom(jen.Options{Open: "{", Close: "}"}, code)
}

// noInline goes before a method with a value receiver. The compiler adds the same method to the
// pointer type, and would otherwise compile the body a second time there.
const noInline = "//go:noinline"

func writeJSONMethods(f *jen.File, name string) {
	f.Line()
	f.Comment(noInline)
	f.Func().Params(jen.Id("v").Id(name)).Id("MarshalJSON").Params().Params(jen.Index().Byte(), jen.Error()).
		Add(oneLine(jen.Return(jen.Qual(wirePackage, "Marshal").Call(jen.Op("&").Id("v")))))
	f.Line()
	f.Func().Params(jen.Id("v").Op("*").Id(name)).Id("UnmarshalJSON").Params(jen.Id("b").Index().Byte()).Error().
		Add(oneLine(jen.Return(jen.Qual(wirePackage, "Unmarshal").Call(jen.Id("b"), jen.Id("v")))))
}

func writeEnum(f *jen.File, d *model.Decl) {
	f.Type().Id(d.Name).Add(typeCode(d.Target))
	values := make([]jen.Code, len(d.Values))
	f.Line()
	f.Const().DefsFunc(func(g *jen.Group) {
		for i, v := range d.Values {
			if i > 0 {
				g.Line() // for small diffs, as between fields
			}
			value := jen.Lit(v.Value)
			if d.Target != model.String {
				value = jen.Id(v.Value) // safe as code, because lower parsed and formatted the number
			}
			writeComment(g, false, v.Doc)
			g.Id(v.Name).Id(d.Name).Op("=").Add(value)
			values[i] = value
		}
	})
	f.Line()
	list := "known" + d.Name
	f.Var().Id(list).Op("=").Index().Add(typeCode(d.Target), multiline(values...))
	f.Line()
	f.Comment("Known reports whether the spec lists v. Other values are kept unchanged.")
	f.Comment(noInline)
	f.Func().Params(jen.Id("v").Id(d.Name)).Id("Known").Params().Bool().
		Add(oneLine(jen.Return(jen.Qual(wirePackage, "Listed").Call(jen.Id(list), typeCode(d.Target).Call(jen.Id("v"))))))
}
