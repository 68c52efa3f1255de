package emit

import (
	"cmp"
	"reflect"

	"github.com/dave/jennifer/jen"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// runtimeGuard is a constant of package source. A runtime that is too old for this
// generator lacks it, and the compiler's "undefined" then spells out the remedy.
const runtimeGuard = "UpgradeSturdyToRunThisClientV2"

func client(f *jen.File, c *model.Client) {
	for _, line := range commentLines(false, "Package "+c.Package+" is a client for "+cmp.Or(c.Title, "an API")+".", c.Doc) {
		f.PackageComment(line)
	}
	f.Const().Id("_").Op("=").Qual(sourcePackage, runtimeGuard)
	f.Line()
	f.Var().Id("api").Op("=").Qual(sourcePackage, "API").Add(lines(api(c)...))

	receiver := func() *jen.Statement { return f.Func().Params(jen.Id("c").Op("*").Id("Client")) }
	f.Line()
	f.Comment("Client calls the API. It is safe for concurrent use.")
	f.Type().Id("Client").Struct(jen.Id("conn").Op("*").Qual(sourcePackage, "Conn"), jen.Id("_").Qual(wirePackage, "NoCompare"))
	f.Line()
	comment(f.Group, false, "New returns a client for the source at cfg.BaseURL. It sends no request.", negotiateDoc(c))
	f.Func().Id("New").Params(jen.Id("cfg").Qual(sourcePackage, "Config"), jen.Id("opts").Op("...").Qual(sourcePackage, "Option")).
		Params(jen.Op("*").Id("Client"), jen.Error()).Block(
		jen.List(jen.Id("conn"), jen.Err()).Op(":=").Qual(sourcePackage, "Connect").Call(jen.Op("&").Id("api"), jen.Id("cfg"), jen.Id("opts")),
		jen.If(jen.Err().Op("!=").Nil()).Block(jen.Return(jen.Nil(), jen.Err())),
		jen.Return(jen.Op("&").Id("Client").Values(entry("conn", jen.Id("conn"))), jen.Nil()),
	)
	f.Line()
	f.Comment("Close releases the client's connections. A source given by source.WithSource stays open.")
	receiver().Id("Close").Params().Error().Add(oneLine(jen.Return(jen.Id("c").Dot("conn").Dot("Close").Call())))
	f.Line()
	f.Comment("Source returns the source that the client calls, to observe it or to share its limits.")
	receiver().Id("Source").Params().Op("*").Qual(sourcePackage, "Source").Add(oneLine(jen.Return(jen.Id("c").Dot("conn").Dot("Source").Call())))

	for _, credential := range c.Credentials {
		option(f, credential)
	}
	if c.Servers != nil {
		servers(f, c.Servers)
	}
}

func api(c *model.Client) []jen.Code {
	entries := []jen.Code{entry("Name", jen.Lit(c.Package))}
	if c.Root != "" {
		entries = append(entries, entry("Root", jen.Lit(c.Root)))
	}
	var defaults []jen.Code
	for field, value := range reflect.ValueOf(c.Connection).Fields() {
		if value.Kind() == reflect.Pointer && !value.IsNil() {
			defaults = append(defaults, entry(field.Name, jen.New(jen.Lit(value.Elem().Interface()))))
		}
	}
	if defaults != nil {
		entries = append(entries, entry("Defaults", jen.Qual(resiliencePackage, "Settings").Add(lines(defaults...))))
	}
	if c.Rules != nil {
		entries = append(entries, entry("Rules", rules(c.Rules)))
	}
	if c.ErrorField != nil {
		entries = append(entries, entry("ErrorField", textList(c.ErrorField)))
	}
	if c.RequestedWith {
		entries = append(entries, entry("RequestedWith", jen.True()))
	}
	if c.ODataDates {
		entries = append(entries, entry("ODataDates", jen.True()))
	}
	if c.ODataV4 {
		entries = append(entries, entry("ODataV4", jen.True()))
	}
	if ids := schemeIDs(c); ids != nil {
		entries = append(entries, entry("Schemes", textList(ids)))
	}
	if c.Security != nil {
		entries = append(entries, entry("Security", security(c.Security)))
	}
	return entries
}

func servers(f *jen.File, all []model.Server) {
	var elements []jen.Code
	for _, s := range all {
		entries := []jen.Code{entry("URL", jen.Lit(s.URL))}
		if s.Description != "" {
			entries = append(entries, entry("Description", jen.Lit(s.Description)))
		}
		var variables []jen.Code
		for _, v := range s.Variables {
			fields := []jen.Code{entry("Name", jen.Lit(v.Name)), entry("Default", jen.Lit(v.Default))}
			if v.Enum != nil {
				fields = append(fields, entry("Enum", textList(v.Enum)))
			}
			variables = append(variables, jen.Values(fields...))
		}
		if variables != nil {
			entries = append(entries, entry("Variables", jen.Index().Qual(sourcePackage, "ServerVariable").Add(lines(variables...))))
		}
		elements = append(elements, jen.Values(entries...))
	}
	f.Line()
	f.Comment("Servers are the servers that the description names. None is used unless you make it the base URL.")
	f.Var().Id("Servers").Op("=").Index().Qual(sourcePackage, "Server").Add(lines(elements...))
}
