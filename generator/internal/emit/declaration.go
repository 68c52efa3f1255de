package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/sturdy/sturdy/generator/internal/model"
)

func declaration(f *jen.File, d *model.Decl, comments *fieldComments) {
	f.Line()
	comment(f.Group, d.Deprecated, opening(d), d.Doc)
	switch d.Form {
	case model.Alias:
		f.Type().Id(d.Name).Op("=").Add(typeCode(d.Target))
	case model.Defined:
		f.Type().Id(d.Name).Add(typeCode(d.Target))
	case model.Enum:
		enum(f, d)
	default:
		f.Type().Id(d.Name).StructFunc(func(g *jen.Group) { fields(g, d, comments) })
	}
	if d.Form <= model.Tuple {
		jsonMethods(f, d.Name)
	}
}

// opening is the sentence that a type's comment starts with, where its use needs one.
func opening(d *model.Decl) string {
	if d.PatchOf != nil {
		return d.Name + " is a change to [" + d.PatchOf.Name + "]. A request holds only what is set."
	}
	switch d.Form {
	case model.Params:
		return d.Name + " are the inputs of [Client." + d.Owner.Name + "]."
	case model.Headers:
		return d.Name + " are the response headers of [Client." + d.Owner.Name + "], for source.CaptureHeaders."
	case model.Result:
		return d.Name + " is what [Client." + d.Owner.Name + "] returns. The field for StatusCode is set."
	case model.Union:
		return d.Name + " holds one of its variants, or in Unknown a value that fits none."
	}
	return ""
}

func fields(g *jen.Group, d *model.Decl, comments *fieldComments) {
	if d.Form == model.Result {
		g.Id("StatusCode").Int()
	}
	// gofmt aligns the fields of a block, so in one block a longer name or type would
	// touch every line. A blank line after each keeps a change to its own.
	for _, f := range d.Fields {
		if d.Form == model.Result {
			g.Line()
		}
		comments.write(g, f)
		g.Id(f.Name).Add(typeCode(f.Type)).Tag(fieldTags(d, f))
		if d.Form != model.Result {
			g.Line()
		}
	}
	var o options
	switch d.Form {
	case model.Object:
		o.flag(true, "extra")
		o.flag(d.Closed, "closed")
		o.list("required", d.RequiredKeys)
		o.flag(d.TargetQuoted, "string")
		g.Id("Extra").Add(typeCode(d.Target)).Tag(map[string]string{"json": "-", "wire": o.String()})
	case model.Tuple:
		o.flag(true, "rest")
		o.flag(d.TargetQuoted, "string")
		g.Id("Rest").Add(typeCode(d.Target)).Tag(map[string]string{"wire": o.String()})
	case model.Union:
		o.flag(true, "unknown")
		o.value("by", d.Discriminator)
		o.flag(d.Combinable, "any")
		g.Id("Unknown").Add(typeCode(d.Target)).Tag(map[string]string{"wire": o.String()})
	default:
		if d.Form == model.Result {
			g.Line()
		}
		g.Id("_").Qual(wirePackage, "NoCompare")
	}
}

// oneLine is a function body that gofmt keeps on the line of its signature.
func oneLine(code jen.Code) *jen.Statement {
	return jen.Custom(jen.Options{Open: "{", Close: "}"}, code)
}

func jsonMethods(f *jen.File, name string) {
	f.Line()
	f.Func().Params(jen.Id("v").Id(name)).Id("MarshalJSON").Params().Params(jen.Index().Byte(), jen.Error()).
		Add(oneLine(jen.Return(jen.Qual(wirePackage, "Marshal").Call(jen.Op("&").Id("v")))))
	f.Line()
	f.Func().Params(jen.Id("v").Op("*").Id(name)).Id("UnmarshalJSON").Params(jen.Id("b").Index().Byte()).Error().
		Add(oneLine(jen.Return(jen.Qual(wirePackage, "Unmarshal").Call(jen.Id("b"), jen.Id("v")))))
}

func enum(f *jen.File, d *model.Decl) {
	f.Type().Id(d.Name).Add(typeCode(d.Target))
	names := make([]jen.Code, len(d.Values))
	f.Line()
	f.Const().DefsFunc(func(g *jen.Group) {
		for i, v := range d.Values {
			if i > 0 {
				g.Line() // as between fields
			}
			value := jen.Lit(v.Value)
			if d.Target != model.String {
				value = jen.Id(v.Value) // digits that lower has parsed and written anew
			}
			comment(g, false, v.Doc)
			g.Id(v.Name).Id(d.Name).Op("=").Add(value)
			names[i] = jen.Id(v.Name)
		}
	})
	f.Line()
	f.Comment("Known reports whether the description lists v. Other values are kept as they come.")
	f.Func().Params(jen.Id("v").Id(d.Name)).Id("Known").Params().Bool().Block(
		jen.Return(jen.Qual("slices", "Contains").Call(jen.Index().Id(d.Name).Add(lines(names...)), jen.Id("v"))),
	)
}
