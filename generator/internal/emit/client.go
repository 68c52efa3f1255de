package emit

import (
	"cmp"

	"github.com/dave/jennifer/jen"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// runtimeGuard names a constant of package source. A runtime that is too old for this generator
// lacks the constant, so the compiler's "undefined" error tells the user to upgrade.
const runtimeGuard = "UpgradeSturdyToRunThisClientV3"

func writeClient(f *jen.File, c *model.Client) {
	for _, line := range commentLines(false, "Package "+c.Package+" is a client for "+cmp.Or(c.Title, "an API")+".", c.Doc) {
		f.PackageComment(line)
	}
	f.Const().Id("_").Op("=").Qual(sourcePackage, runtimeGuard)
	f.Line()
	f.Var().Id("api").Op("=").Qual(sourcePackage, "API").Add(multiline(apiLiteral(c)...))

	receiver := func() *jen.Statement { return f.Func().Params(jen.Id("c").Op("*").Id("Client")) }
	f.Line()
	f.Comment("Client calls the API. It is safe for concurrent use.")
	f.Type().Id("Client").Struct(jen.Id("conn").Op("*").Qual(sourcePackage, "Conn"), jen.Id("_").Qual(wirePackage, "NoCompare"))
	f.Line()
	writeComment(f.Group, false, "New returns a client for the source at cfg.BaseURL. It sends no request.", negotiateDoc(c))
	f.Func().Id("New").Params(jen.Id("cfg").Qual(sourcePackage, "Config"), jen.Id("opts").Op("...").Qual(sourcePackage, "Option")).
		Params(jen.Op("*").Id("Client"), jen.Error()).Block(
		jen.List(jen.Id("conn"), jen.Err()).Op(":=").Qual(sourcePackage, "Connect").
			Call(jen.Op("&").Id("api"), jen.Id("cfg"), jen.Id("opts")),
		jen.If(jen.Err().Op("!=").Nil()).Block(jen.Return(jen.Nil(), jen.Err())),
		jen.Return(jen.Op("&").Id("Client").Values(keyValue("conn", jen.Id("conn"))), jen.Nil()),
	)
	f.Line()
	f.Comment("Close releases the client's connections. A source given by source.WithSource stays open.")
	receiver().Id("Close").Params().Error().Add(oneLine(jen.Return(jen.Id("c").Dot("conn").Dot("Close").Call())))
	f.Line()
	f.Comment("Source returns the source that the client calls, to observe it or to share its limits.")
	receiver().Id("Source").Params().Op("*").Qual(sourcePackage, "Source").
		Add(oneLine(jen.Return(jen.Id("c").Dot("conn").Dot("Source").Call())))

	writeODataClient(f, c)
	for _, credential := range c.Credentials {
		writeAuthOption(f, credential)
	}
	if c.Servers != nil {
		writeServers(f, c.Servers)
	}
}

// apiLiteral returns the elements of the client's source.API.
func apiLiteral(c *model.Client) (l literal) {
	var defaults []jen.Code
	for _, limit := range c.Limits {
		defaults = append(defaults, keyValue(limit.Field, jen.New(jen.Lit(limit.Value))))
	}
	l.text("Name", c.Package)
	l.text("Root", c.Root)
	l.addIf(defaults != nil, "Defaults", jen.Qual(resiliencePackage, "Settings").Add(multiline(defaults...)))
	l.addIf(c.Rules != nil, "Rules", rulesLiteral(c.Rules))
	l.list("ErrorField", c.ErrorField)
	l.flag("RequestedWith", c.RequestedWith)
	l.flag("ODataDates", c.ODataDates)
	l.flag("ODataV4", c.ODataV4)
	l.flag("ODataMetadata", c.ODataMetadata)
	l.list("Schemes", SchemeIDs(c))
	l.addIf(c.Security != nil, "Security", securityLiteral(c.Security))
	if op := c.HealthCheck(); op != nil {
		l = append(l, keyValue("HealthCheck", jen.Qual(sourcePackage, "HealthCheck").Call(jen.Op("&").Id(op.Descriptor.Name))))
	}
	return l
}

func writeServers(f *jen.File, all []model.Server) {
	var elements []jen.Code
	for _, s := range all {
		var variables []jen.Code
		for _, v := range s.Variables {
			l := literal{keyValue("Name", jen.Lit(v.Name)), keyValue("Default", jen.Lit(v.Default))}
			l.list("Enum", v.Enum)
			variables = append(variables, jen.Values(l...))
		}
		l := literal{keyValue("URL", jen.Lit(s.URL))}
		l.text("Description", s.Description)
		l.addIf(variables != nil, "Variables", jen.Index().Qual(sourcePackage, "ServerVariable").Add(multiline(variables...)))
		elements = append(elements, jen.Values(l...))
	}
	f.Line()
	f.Comment("Servers are the servers that the spec lists. The client calls one only if you make it the base URL.")
	f.Var().Id("Servers").Op("=").Index().Qual(sourcePackage, "Server").Add(multiline(elements...))
}
