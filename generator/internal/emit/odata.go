package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/sturdy/sturdy/generator/internal/model"
)

const (
	odataPackage = model.ODataPackage
	batchPackage = odataPackage + "/batch"

	// Properties types embed odata.Path under this name, which no property can have.
	pathAlias = "odataPath"
	// versionConstant holds the service's version of OData.
	versionConstant = "odataVersion"
)

// writeODataClient writes what the client of an OData service has besides its operations.
func writeODataClient(f *jen.File, c *model.Client) {
	if c.HasBatch {
		f.Line()
		f.Comment("NewBatch returns an empty batch, which sends many requests in one.")
		f.Func().Params(jen.Id("c").Op("*").Id("Client")).Id("NewBatch").Params().Op("*").Qual(batchPackage, "Batch").
			Add(oneLine(jen.Return(jen.Qual(batchPackage, "New").Call(jen.Id("c").Dot("conn")))))
	}
	if !c.HasProperties() {
		return
	}
	version := "V4"
	if c.ODataDates {
		version = "V2"
	}
	f.Line()
	f.Const().Id(versionConstant).Op("=").Qual(odataPackage, version)
	f.Line()
	f.Type().Id(pathAlias).Op("=").Qual(odataPackage, "Path")
}

func writeProperties(f *jen.File, d *model.Decl) {
	f.Type().Id(d.Name).Id("struct{ " + pathAlias + " }")
	for _, field := range d.PropertiesOf.Fields {
		if field.Edm == "" {
			continue
		}
		member := memberType(field.Type)
		f.Line()
		f.Func().Params(jen.Id("p").Id(d.Name)).Id(field.Name).Params().Add(member).Block(jen.Return(
			jen.Qual(odataPackage, "Child").Types(member).Call(jen.Id("p").Dot(pathAlias), jen.Id(versionConstant), jen.Lit(field.WireName), jen.Lit(field.Edm)),
		))
	}
}

// memberType returns the type with which expressions use a property of type t.
func memberType(t *model.Type) *jen.Statement {
	switch t = t.Unwrapped(); {
	case t.Kind == model.Slice && !t.Equal(model.Bytes):
		return jen.Qual(odataPackage, "Collection").Types(memberType(t.Elem))
	case t.Kind == model.Named && t.Decl.Properties != nil:
		return jen.Id(t.Decl.Properties.Name)
	case t.Equal(model.String):
		return jen.Qual(odataPackage, "String")
	}
	return jen.Qual(odataPackage, "Property").Types(typeCode(t))
}

func writeEdmTypes(f *jen.File, d *model.Decl) {
	f.Line()
	f.Comment("ODataTypes names this type and those derived from it, for odata.As.")
	f.Func().Params(jen.Id(d.Name)).Id("ODataTypes").Params().Index().String().
		Block(jen.Return(jen.Index().String().Add(multiline(stringLiterals(d.EdmTypes)...))))
}
