package lower

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"golang.org/x/net/http/httpguts"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

var (
	placeholder = regexp.MustCompile(`\{([^{}]+)\}`)
	// keyedPlaceholder is one part of an OData key: Entry='{Entry}'.
	keyedPlaceholder = regexp.MustCompile(`\w+='?(\{[^{}]+\})`)
	// queryExpansion is what RFC 6570 calls {?a,b}; it only repeats the declared query parameters.
	queryExpansion = regexp.MustCompile(`\{[?&][^{}]*\}`)
	idempotencyKey = regexp.MustCompile(`(?i)^(x-)?idempotency[-_]?key$`)
)

// styles lists the styles that each location allows, with the default first. The delimited styles
// outside the query come from Swagger 2.0's collectionFormat.
var styles = map[model.Location][]string{
	model.InPath:   {"simple", "label", "matrix", "spaceDelimited", "pipeDelimited", "tabDelimited"},
	model.InQuery:  {"form", "deepObject", "spaceDelimited", "pipeDelimited", "tabDelimited"},
	model.InHeader: {"simple", "spaceDelimited", "pipeDelimited", "tabDelimited"},
	model.InCookie: {"form", "cookie"},
}

func (l *lowerer) parameters(op operation) {
	// A fragment only tells two operations on one path apart, and is never sent.
	path, _, _ := strings.Cut(op.pathTemplate(), "#")
	op.Path = queryExpansion.ReplaceAllString(strings.TrimSpace(path), "")
	if !strings.HasPrefix(op.Path, "/") {
		op.Path = "/" + op.Path
	}
	if word := undeclaredPlaceholder.FindStringSubmatch(op.Path); word != nil {
		l.report.Warnf(op.at.Position(),
			"%s in the path matches no declared path parameter, and is sent as it is written; declare it if it is a placeholder", word[1])
	}

	seen := map[string]bool{}
	var inPath []*model.Field
	for _, ref := range slices.Concat(op.declared.Parameters, op.item.Parameters) {
		p := ref.Value
		key := p.In + ":" + p.Name
		if p.In == "header" {
			key = strings.ToLower(key)
		}
		if seen[key] || l.isOmittedHeader(op, p) {
			continue
		}
		seen[key] = true
		f := l.parameter(p, key)
		if p.In == "path" {
			inPath = append(inPath, f)
		} else {
			op.Params.Fields = append(op.Params.Fields, f)
		}
	}
	l.bindPathParameters(op, inPath)
}

// isOmittedHeader reports whether a parameter is a header that the runtime sets or that is invalid.
func (l *lowerer) isOmittedHeader(op operation, p *openapi3.Parameter) bool {
	if p.In != "header" {
		return false
	}
	if !httpguts.ValidHeaderFieldName(p.Name) {
		l.report.Warnf(l.doc.PlaceOf(p.Extensions).Position(), "%q cannot be the name of a header; the parameter is left out", p.Name)
		return true
	}
	switch strings.ToLower(p.Name) {
	case "content-type":
		return op.declared.RequestBody != nil
	case "content-length", "host", "transfer-encoding", "accept-encoding":
		return true
	}
	return false
}

// mayBeSetByClient reports whether the client may supply a parameter itself, for example from its
// credentials. Such a parameter is optional for the caller even if the spec requires it.
func (l *lowerer) mayBeSetByClient(p *openapi3.Parameter) bool {
	if p.In == "header" && slices.Contains([]string{"authorization", "accept", "content-type"}, strings.ToLower(p.Name)) {
		return true
	}
	id := p.In + ":" + p.Name
	return slices.ContainsFunc(l.client.Credentials, func(c *model.Credential) bool { return strings.EqualFold(c.ID(), id) })
}

func (l *lowerer) parameter(p *openapi3.Parameter, key string) *model.Field {
	at := l.doc.PlaceOf(p.Extensions)
	input := &model.Input{In: model.Location(p.In), IdempotencyKey: p.In == "header" && idempotencyKey.MatchString(p.Name)}
	if p.In == "querystring" {
		input.In, input.WholeQuery = model.InQuery, true
	}
	input.Style = l.style(at, input.In, p.Style, p.Explode, p.AllowReserved)

	var schemas []*schema
	if p.Schema != nil {
		schemas = []*schema{p.Schema.Value}
	} else if contents := l.contents(at, p.Content, true, ""); contents != nil {
		schemas, input.Style = contents[0].schemas, model.Style{JSON: contents[0].format == model.JSON}
		if input.WholeQuery && contents[0].format == model.Form {
			input.Encodings = l.encodings(contents[0])
		}
	}
	input.Encoded = (p.In == "path" || p.In == "query") && at.Node.Get("x-ms-skip-url-encoding").True()
	v := l.lower(at, schemas...)
	// A nested value in a header is sent as JSON, because a header cannot escape its commas.
	input.JSON = input.JSON || input.In == model.InHeader && l.isNested(v.merged)
	if v.typ == model.Value && !input.JSON {
		// Outside JSON, a value without a declared type is a string.
		if v.typ = model.String; slices.Contains(v.types, "object") {
			v.typ = model.Value.In(model.Map)
		}
	} else if v.typ.Kind == model.Slice && v.typ.Elem == model.Value && !input.JSON && l.merge(v.items()...).allowsAnyType() {
		v.typ = model.String.In(model.Slice)
	}
	if p.In == "path" {
		v.nullable = false
	}
	f := v.field(p.In == "path" || p.Required && !l.mayBeSetByClient(p))
	f.Symbol = model.Symbol{Key: key, Words: cmp.Or(p.Name, "Query"), Qualifier: string(input.In)}
	f.Requested, f.Edm = at.Node.Get("x-go-name").String(), at.Node.Get("x-edm-type").String()
	f.WireName, f.Input, f.NilIsNull = p.Name, input, false
	f.Required = f.Required && !v.nullable
	if !f.Required {
		f.Const = "" // an optional constant is a flag that the caller must be able to omit
	}
	if items := at.Node.Get("items"); l.doc.Root.Get("swagger") != nil && items.Get("items") != nil {
		input.Inner = cmp.Or(spec.DelimitedStyles[items.Get("collectionFormat").String()], "form")
	}
	if f.Required {
		input.Examples = l.examples(at, v.merged)
	}
	f.Doc, f.Deprecated, f.ServerDefault = cmp.Or(p.Description, f.Doc), p.Deprecated, l.serverDefault(v.merged, f)
	for _, s := range v.parts {
		if n := l.rawKeyword(s, "default"); n.String() != "" {
			if !f.Required {
				f.Doc += "\nIf unset, the source uses " + n.JSON() + "."
			} else if f.Const == "" && p.In != "path" && !input.JSON && slices.Equal(v.jsonTypes(), []string{"string"}) && !f.Quoted {
				f.Doc, f.Const = f.Doc+"\nIf unset, "+n.JSON()+" is sent.", tree.Quote(n.Text)
			}
			break
		}
	}
	return f
}

// examples returns the values that the spec offers for a parameter or a body, as JSON.
func (l *lowerer) examples(at *spec.Place, m *merged) (all []string) {
	nodes := []*tree.Node{at.Node.Get("example"), at.Node.Get("x-example")}
	for _, example := range at.Node.Get("examples").Entries() {
		nodes = append(nodes, example.Value.Get("value"))
	}
	nodes = append(append(nodes, l.lastKeyword(m, "example")), l.lastKeyword(m, "examples").Elements()...)
	nodes = append(append(nodes, l.lastKeyword(m, "default")), l.lastKeyword(m, "enum").Elements()...)
	const most = 3
	for _, n := range nodes {
		if n != nil && n.Kind != tree.Null && len(all) < most {
			all = append(all, n.JSON())
		}
	}
	return all
}

// isNested reports whether a value has a property or an item that is itself an object or a list.
func (l *lowerer) isNested(m *merged) bool {
	return slices.ContainsFunc(append(slices.Collect(maps.Values(m.properties())), m.items()), func(schemas []*schema) bool {
		types := l.merge(schemas...).jsonTypes()
		return slices.Contains(types, "object") || slices.Contains(types, "array")
	})
}

// style returns the parts of a parameter's style that differ from the defaults of its location.
func (l *lowerer) style(at *spec.Place, in model.Location, name string, explode *bool, reserved bool) model.Style {
	allowed := styles[in]
	if name != "" && !slices.Contains(allowed, name) {
		l.report.Warnf(at.Position(), "style %q does not exist in a %s; %s is used", name, in, allowed[0])
		name = ""
	}
	s := model.Style{Reserved: reserved && in != model.InHeader}
	if name = cmp.Or(name, allowed[0]); name != allowed[0] {
		s.Name = name
	}
	if explode != nil && *explode != (name == "form" || name == "cookie") && name != "deepObject" {
		s.Explode = explode
	}
	return s
}

// inputKeyword returns the value of a keyword such as "default" in an input's schema, or "".
func (l *lowerer) inputKeyword(op operation, in model.InputPath, keyword string) string {
	var schemas []*schema
	if in[0].Input.In == model.InBody {
		if media := op.declared.RequestBody.Value.Content[op.Media.Body]; media != nil && media.Schema != nil {
			schemas = []*schema{media.Schema.Value}
		}
	}
	for _, ref := range slices.Concat(op.declared.Parameters, op.item.Parameters) {
		if p := ref.Value; schemas == nil && p.Name == in[0].WireName && p.In == string(in[0].Input.In) && p.Schema != nil {
			schemas = []*schema{p.Schema.Value}
		}
	}
	for _, f := range in[1:] {
		schemas = l.merge(schemas...).properties()[f.WireName]
	}
	return l.lastKeyword(l.merge(schemas...), keyword).String()
}
