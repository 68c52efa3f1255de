package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/sturdy/sturdy/generator/model"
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

	f.Line()
	comment(f.Group, op.Deprecated, op.Name+" calls "+op.Method+" "+op.Path+".", op.Doc)
	f.Func().Params(jen.Id("c").Op("*").Id("Client")).Id(op.Name).Params(
		jen.Id("ctx").Qual("context", "Context"), jen.Id("params").Add(params), jen.Id("opts").Op("...").Qual(sourcePackage, "CallOption"),
	).Add(returns).Block(jen.Return(jen.Qual(sourcePackage, run).Call(arguments...)))

	f.Line()
	f.Var().Id(op.Descriptor.Name).Op("=").Qual(sourcePackage, "Op").Types(params, result).Add(lines(descriptor(op, c)...))
}

func descriptor(op *model.Operation, c *model.Client) []jen.Code {
	entries := []jen.Code{jen.List(entry("Name", jen.Lit(op.Name)), entry("Method", jen.Lit(op.Method)), entry("Path", jen.Lit(op.Path)))}
	if op.Root != "" {
		entries = append(entries, entry("Root", jen.Lit(op.Root)))
	}
	if op.HealthCheck {
		entries = append(entries, entry("HealthCheck", jen.True()))
	}
	if op.Idempotent {
		entries = append(entries, entry("Idempotent", jen.True()))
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
	if r.Field != nil {
		entries = append(entries, entry("Field", jen.Lit(r.Field.Name)))
	}
	if r.Body != nil {
		entries = append(entries, entry("Body", jen.Parens(jen.Op("*").Add(typeCode(r.Body))).Call(jen.Nil())))
	}
	return jen.Values(entries...)
}

func security(s model.Security) jen.Code {
	return jen.Qual(sourcePackage, "Security").ValuesFunc(func(g *jen.Group) {
		for _, alternative := range s {
			g.Values(texts(alternative)...)
		}
	})
}
