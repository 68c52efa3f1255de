package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/sturdy/sturdy/generator/internal/model"
)

func operation(f *jen.File, op *model.Operation, c *model.Client) {
	params := jen.Op("*").Id(op.Params.Name)
	arguments := []jen.Code{jen.Id("ctx"), jen.Id("c").Dot("conn"), jen.Op("&").Id(op.Descriptor.Name), jen.Id("params"), jen.Id("opts")}
	var result, returns *jen.Statement
	run := "Call"
	switch t := op.Result; {
	case t == nil:
		run, result, returns = "Do", jen.Qual(sourcePackage, "NoContent"), jen.Error()
	case t.Kind == model.Stream && t.Elem.Kind == model.Event:
		run, result, returns = "Events", typeCode(t), typeCode(t)
	case t.Kind == model.Stream:
		run, result, returns = "Lines", typeCode(t), typeCode(t)
	default:
		result, returns = typeCode(t), jen.Params(typeCode(t), jen.Error())
	}

	method := func(name string, returns, runtime jen.Code, doc ...string) {
		f.Line()
		comment(f.Group, op.Deprecated, doc...)
		f.Func().Params(jen.Id("c").Op("*").Id("Client")).Id(name).Params(
			jen.Id("ctx").Qual("context", "Context"), jen.Id("params").Add(params), jen.Id("opts").Op("...").Qual(sourcePackage, "CallOption"),
		).Add(returns).Block(jen.Return(jen.Add(runtime).Call(arguments...)))
	}
	opening := op.Name + " calls " + op.Method + " " + op.Path + "."
	if op.Paging != nil {
		opening += " It returns one page; [Client." + op.Paging.All.Name + "] reads them all."
	}
	method(op.Name, returns, jen.Qual(sourcePackage, run), opening, op.Doc)
	if p := op.Paging; p != nil {
		item := typeCode(p.Item)
		method(p.All.Name, typeCode(p.Item.In(model.Stream)), jen.Qual(sourcePackage, "All").Types(item),
			p.All.Name+" yields the items of every page of [Client."+op.Name+"]. An error ends the iteration.")
		method(p.Pages.Name, jen.Qual("iter", "Seq2").Types(jen.Qual(pagingPackage, "Page").Types(item), jen.Error()), jen.Qual(sourcePackage, "Pages").Types(item),
			p.Pages.Name+" yields the pages of [Client."+op.Name+"], each with the position after it.")
	}

	f.Line()
	f.Var().Id(op.Descriptor.Name).Op("=").Qual(sourcePackage, "Op").Types(params, result).Add(lines(descriptor(op, c)...))
}

func paging(p *model.Paging) jen.Code {
	entries := []jen.Code{entry("Style", jen.Lit(p.Style))}
	// An input goes by the name of its field, and a body's members by theirs on the wire.
	fieldNames := func(fields []*model.Field) (names []string) {
		for _, f := range fields {
			if names = append(names, f.Wire); f.Input != nil {
				names[len(names)-1] = f.Name
			}
		}
		return names
	}
	add := func(name string, set bool, value jen.Code) {
		if set {
			entries = append(entries, entry(name, value))
		}
	}
	path := func(name string, names []string) { add(name, names != nil, textList(names)) }
	text := func(name, value string) { add(name, value != "", jen.Lit(value)) }
	number := func(name string, value int) { add(name, value != 0, jen.Lit(value)) }
	flag := func(name string, set bool) { add(name, set, jen.True()) }
	flag("Inferred", p.Inferred)
	path("Items", p.Items)
	path("Next", p.Next)
	text("NextHeader", p.NextHeader)
	path("Last", p.Last)
	path("More", p.More)
	path("Done", p.Done)
	path("Total", p.Total)
	path("PageCount", p.PageCount)
	text("TotalHeader", p.TotalHeader)
	path("Param", fieldNames(p.Param))
	flag("Alone", p.Alone)
	text("Fallback", p.Fallback)
	path("FallbackParam", fieldNames(p.FallbackParam))
	number("First", p.First)
	flag("FirstUnknown", p.FirstUnknown)
	flag("Exclusive", p.Exclusive)
	path("Limit", fieldNames(p.Limit))
	number("DefaultLimit", p.DefaultLimit)
	return jen.Op("&").Qual(pagingPackage, "Rule").Values(entries...)
}

func descriptor(op *model.Operation, c *model.Client) []jen.Code {
	entries := []jen.Code{jen.List(entry("Name", jen.Lit(op.Name)), entry("Method", jen.Lit(op.Method)), entry("Path", jen.Lit(op.Path)))}
	if op.Root != "" {
		entries = append(entries, entry("Root", jen.Lit(op.Root)))
	}
	if op.Server != "" {
		entries = append(entries, entry("Server", jen.Lit(op.Server)))
	}
	if op.HealthCheck {
		entries = append(entries, entry("HealthCheck", jen.True()))
	}
	if op.Idempotent {
		entries = append(entries, entry("Idempotent", jen.True()))
	}
	if op.Rules != nil {
		entries = append(entries, entry("Rules", rules(op.Rules)))
	}
	if op.ErrorField != nil {
		entries = append(entries, entry("ErrorField", textList(op.ErrorField)))
	}
	if op.Paging != nil {
		entries = append(entries, entry("Paging", paging(op.Paging)))
	}
	inherited := c.Security != nil && slices.EqualFunc(op.Security, c.Security, slices.Equal)
	if op.Security != nil && !inherited {
		entries = append(entries, entry("Security", security(op.Security)))
	}
	var responses []jen.Code
	for _, r := range op.Responses {
		responses = append(responses, response(r))
	}
	switch list := jen.Index().Qual(sourcePackage, "Response"); len(responses) {
	case 0:
	case 1:
		entries = append(entries, entry("Responses", list.Values(responses...)))
	default:
		entries = append(entries, entry("Responses", list.Add(lines(responses...))))
	}
	return entries
}

func response(r model.Response) jen.Code {
	entries := []jen.Code{entry("Status", jen.Lit(r.Status))}
	if r.Media != "" {
		entries = append(entries, entry("Media", jen.Lit(r.Media)))
	}
	if r.Format != "" && r.Format != model.JSON {
		entries = append(entries, entry("Format", jen.Qual(wirePackage, "Format"+string(r.Format))))
	}
	if r.Nullable {
		entries = append(entries, entry("Nullable", jen.True()))
	}
	if r.Envelope {
		entries = append(entries, entry("Envelope", jen.True()))
	}
	if r.Field != nil {
		entries = append(entries, entry("Field", jen.Lit(r.Field.Name)))
	}
	if r.Body != nil {
		entries = append(entries, entry("Body", jen.Parens(jen.Op("*").Add(typeCode(r.Body))).Call(jen.Nil())))
	}
	return jen.Values(entries...)
}

func rules(all []model.Rule) jen.Code {
	var elements []jen.Code
	for _, r := range all {
		var entries []jen.Code
		list := func(name string, values []string) {
			if values != nil {
				entries = append(entries, entry(name, textList(values)))
			}
		}
		text := func(name, value string) {
			if value != "" {
				entries = append(entries, entry(name, jen.Lit(value)))
			}
		}
		list("Status", r.Status)
		text("Header", r.Header)
		list("Field", r.Field)
		list("Equals", r.Equals)
		list("NotEquals", r.NotEquals)
		text("Contains", r.Contains)
		elements = append(elements, jen.Values(append(entries, entry("As", jen.Qual(sourcePackage, model.Outcomes[r.As])))...))
	}
	return jen.Index().Qual(sourcePackage, "Rule").Add(lines(elements...))
}

func security(s model.Security) jen.Code {
	return jen.Qual(sourcePackage, "Security").ValuesFunc(func(g *jen.Group) {
		for _, alternative := range s {
			g.Values(texts(alternative)...)
		}
	})
}
