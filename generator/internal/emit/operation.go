package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/sturdy/sturdy/generator/internal/model"
)

func writeOperation(f *jen.File, op *model.Operation, c *model.Client) {
	params := jen.Op("*").Id(op.Params.Name)
	var result, returns *jen.Statement
	function := "Call"
	switch t := op.Result; {
	case t == nil:
		function, result, returns = "Do", jen.Qual(sourcePackage, "NoContent"), jen.Error()
	case t.Kind == model.Stream && t.Elem.Kind == model.Event:
		function, result, returns = "Events", typeCode(t), typeCode(t)
	case t.Kind == model.Stream:
		function, result, returns = "Lines", typeCode(t), typeCode(t)
	default:
		result, returns = typeCode(t), jen.Params(typeCode(t), jen.Error())
	}

	// The compiler builds a function for each distinct list of type arguments. With any as the type of
	// the params, all the operations that have the same result share one.
	shared := jen.Parens(jen.Op("*").Qual(sourcePackage, "Op").Types(jen.Any(), result)).Call(jen.Op("&").Id(op.Descriptor.Name))
	arguments := []jen.Code{jen.Id("ctx"), jen.Id("c").Dot("conn"), shared, jen.Any().Call(jen.Id("params")), jen.Id("opts")}
	run := func(function jen.Code) jen.Code { return jen.Return(jen.Add(function).Call(arguments...)) }
	method := func(name string, returns, body jen.Code, doc ...string) {
		f.Line()
		writeComment(f.Group, op.Deprecated, doc...)
		f.Func().Params(jen.Id("c").Op("*").Id("Client")).Id(name).Params(
			jen.Id("ctx").Qual("context", "Context"), jen.Id("params").Add(params),
			jen.Id("opts").Op("...").Qual(sourcePackage, "CallOption"),
		).Add(returns).Block(body)
	}
	introduction := op.Name + " calls " + op.Method + " " + op.Path + "."
	if op.Paging != nil {
		introduction += " It returns one page; [Client." + op.Paging.All.Name + "] reads them all."
	}
	method(op.Name, returns, run(jen.Qual(sourcePackage, function)), introduction, op.Doc)
	if p := op.Paging; p != nil {
		item := typeCode(p.Item)
		method(p.All.Name, typeCode(p.Item.In(model.Stream)), run(jen.Qual(sourcePackage, "All").Types(item)),
			p.All.Name+" yields the items of every page of [Client."+op.Name+"]. An error ends the iteration.")
		pages := jen.Qual("iter", "Seq2").Types(jen.Qual(pagingPackage, "Page").Types(item), jen.Error())
		set := jen.Qual(sourcePackage, "SetPages").Call(append(arguments, jen.Op("&").Id("pages"))...)
		method(p.Pages.Name, jen.Params(jen.Id("pages").Add(pages)), set.Line().Return(jen.Id("pages")),
			p.Pages.Name+" yields the pages of [Client."+op.Name+"], each with the position to resume from.")
	}

	f.Line()
	f.Comment(op.Descriptor.Name + " identifies this operation, for example to package sourcetest.")
	f.Var().Id(op.Descriptor.Name).Op("=").Qual(sourcePackage, "Op").Types(params, result).Add(multiline(opLiteral(op, c)...))
}

// InputNames returns the path of a paging input as the runtime looks it up: the Go name of the
// params field, followed by the JSON names of any nested fields.
func InputNames(in model.InputPath) (names []string) {
	for _, f := range in {
		if names = append(names, f.WireName); f.Input != nil {
			names[len(names)-1] = f.Name
		}
	}
	return names
}

func pagingLiteral(p *model.Paging) jen.Code {
	var l literal
	l.text("Style", p.Style)
	l.flag("Inferred", p.Inferred)
	l.list("Items", p.Items)
	l.list("Next", p.Next)
	l.text("NextHeader", p.NextHeader)
	l.list("Last", p.Last)
	l.list("More", p.More)
	l.list("Done", p.Done)
	l.list("Total", p.Total)
	l.list("PageCount", p.PageCount)
	l.text("TotalHeader", p.TotalHeader)
	l.list("Param", InputNames(p.Param))
	l.flag("Alone", p.Alone)
	l.text("Fallback", p.Fallback)
	l.list("FallbackParam", InputNames(p.FallbackParam))
	l.number("First", p.First)
	l.flag("FirstUnknown", p.FirstUnknown)
	l.flag("Exclusive", p.Exclusive)
	l.list("Limit", InputNames(p.Limit))
	l.number("DefaultLimit", p.DefaultLimit)
	l.list("Key", p.Key)
	l.list("Order", p.Order)
	l.list("OrderParam", InputNames(p.OrderParam))
	l.list("CountParam", InputNames(p.CountParam))
	return jen.Op("&").Qual(pagingPackage, "Rule").Values(l...)
}

// opLiteral returns the elements of an operation's source.Op.
func opLiteral(op *model.Operation, c *model.Client) literal {
	l := literal{jen.List(keyValue("Name", jen.Lit(op.Name)), keyValue("Method", jen.Lit(op.Method)), keyValue("Path", jen.Lit(op.Path)))}
	l.text("Root", op.Root)
	l.text("Server", op.Server)
	l.flag("HealthCheck", op.HealthCheck)
	l.flag("Idempotent", op.Idempotent)
	l.addIf(op.Rules != nil, "Rules", rulesLiteral(op.Rules))
	l.list("ErrorField", op.ErrorField)
	if op.Paging != nil {
		l = append(l, keyValue("Paging", pagingLiteral(op.Paging)))
	}
	inherited := c.Security != nil && slices.EqualFunc(op.Security, c.Security, slices.Equal)
	l.addIf(op.Security != nil && !inherited, "Security", securityLiteral(op.Security))
	var responses []jen.Code
	for _, r := range op.Responses {
		responses = append(responses, responseLiteral(r))
	}
	braces := jen.Values
	if len(responses) > 1 {
		braces = multiline
	}
	l.addIf(responses != nil, "Responses", jen.Index().Qual(sourcePackage, "Response").Add(braces(responses...)))
	return l
}

func responseLiteral(r model.Response) jen.Code {
	l := literal{keyValue("Status", jen.Lit(r.Status))}
	l.text("Media", r.Media)
	l.addIf(r.Format != "" && r.Format != model.JSON, "Format", jen.Qual(wirePackage, "Format"+string(r.Format)))
	l.flag("Nullable", r.Nullable)
	l.flag("Optional", r.Optional)
	l.flag("Envelope", r.Envelope)
	l.text("Wrapper", r.Wrapper)
	if r.Field != nil {
		l.text("Field", r.Field.Name)
	}
	if r.Body != nil {
		l = append(l, keyValue("Body", jen.Parens(jen.Op("*").Add(typeCode(r.Body))).Call(jen.Nil())))
	}
	return jen.Values(l...)
}

func rulesLiteral(all []model.Rule) jen.Code {
	var elements []jen.Code
	for _, r := range all {
		var l literal
		l.list("Status", r.Status)
		l.text("Header", r.Header)
		l.list("Field", r.Field)
		l.list("Equals", r.Equals)
		l.list("NotEquals", r.NotEquals)
		l.text("Contains", r.Contains)
		elements = append(elements, jen.Values(append(l, keyValue("As", jen.Qual(sourcePackage, model.Outcomes[r.As])))...))
	}
	return jen.Index().Qual(sourcePackage, "Rule").Add(multiline(elements...))
}

func securityLiteral(s model.Security) jen.Code {
	return jen.Qual(sourcePackage, "Security").ValuesFunc(func(g *jen.Group) {
		for _, alternative := range s {
			g.Values(stringLiterals(alternative)...)
		}
	})
}
