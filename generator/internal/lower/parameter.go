package lower

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

var (
	placeholder = regexp.MustCompile(`\{([^{}]+)\}`)
	// keyedPlaceholder is one part of an OData key: Entry='{Entry}'.
	keyedPlaceholder = regexp.MustCompile(`\w+='?(\{[^{}]+\})`)
	// queryExpansion is what RFC 6570 calls {?a,b}; the query parameters say the same.
	queryExpansion = regexp.MustCompile(`\{[?&][^{}]*\}`)
	idempotencyKey = regexp.MustCompile(`(?i)^(x-)?idempotency[-_]?key$`)
)

// styles are the styles that each location allows, its default first. The
// delimited ones outside the query come from Swagger 2.0's collectionFormat.
var styles = map[model.Location][]string{
	model.InPath:   {"simple", "label", "matrix", "spaceDelimited", "pipeDelimited", "tabDelimited"},
	model.InQuery:  {"form", "deepObject", "spaceDelimited", "pipeDelimited", "tabDelimited"},
	model.InHeader: {"simple", "spaceDelimited", "pipeDelimited", "tabDelimited"},
	model.InCookie: {"form", "cookie"},
}

func (l *lowerer) parameters(op operation) {
	// A fragment only tells two operations on one path apart, and is never sent.
	path, _, _ := strings.Cut(op.template(), "#")
	op.Path = queryExpansion.ReplaceAllString(strings.TrimSpace(path), "")
	if !strings.HasPrefix(op.Path, "/") {
		op.Path = "/" + op.Path
	}
	if word := strayPlaceholder.FindStringSubmatch(op.Path); word != nil {
		l.report.Warnf(op.at.Position(), "%s in the path matches no declared path parameter, and is sent as it is written; declare it if it is a placeholder", word[1])
	}

	seen := map[string]bool{}
	var inPath []*model.Field
	for _, ref := range slices.Concat(op.declared.Parameters, op.item.Parameters) {
		p := ref.Value
		key := p.In + ":" + p.Name
		if p.In == "header" {
			key = strings.ToLower(key)
		}
		if seen[key] || l.setByRuntime(op, p) {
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
	l.matchPath(op, inPath)
}

// setByRuntime reports whether a header is one that follows from the request.
func (l *lowerer) setByRuntime(op operation, p *openapi3.Parameter) bool {
	if p.In != "header" {
		return false
	}
	if !httpToken.MatchString(p.Name) {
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

// signsIn reports whether an option of the client may supply the parameter, which
// the caller then cannot be required to.
func (l *lowerer) signsIn(p *openapi3.Parameter) bool {
	if p.In == "header" && slices.Contains([]string{"authorization", "accept", "content-type"}, strings.ToLower(p.Name)) {
		return true
	}
	return slices.ContainsFunc(l.client.Credentials, func(c *model.Credential) bool { return strings.EqualFold(c.ID(), p.In+":"+p.Name) })
}

func (l *lowerer) parameter(p *openapi3.Parameter, key string) *model.Field {
	at := l.doc.PlaceOf(p.Extensions)
	input := &model.Input{In: model.Location(p.In), IdempotencyKey: p.In == "header" && idempotencyKey.MatchString(p.Name)}
	if p.In == "querystring" {
		input.In, input.Whole = model.InQuery, true
	}
	input.Style = l.style(at, input.In, p.Style, p.Explode, p.AllowReserved)

	var schemas []*schema
	if p.Schema != nil {
		schemas = []*schema{p.Schema.Value}
	} else if contents := l.contents(at, p.Content, true, ""); contents != nil {
		schemas, input.Style = contents[0].schemas, model.Style{JSON: contents[0].format == model.JSON}
		if input.Whole && contents[0].format == model.Form {
			input.Encodings = l.encodings(contents[0])
		}
	}
	input.Encoded = (p.In == "path" || p.In == "query") && at.Node.Get("x-ms-skip-url-encoding").True()
	v := l.lower(at, schemas...)
	// No style spells an object that nests, and a header cannot escape its commas.
	input.JSON = input.JSON || input.In == model.InHeader && l.nests(v.merged)
	if v.typ == model.Value && !input.JSON {
		// Outside JSON, what has no declared shape is text.
		if v.typ = model.String; slices.Contains(v.types, "object") {
			v.typ = model.Value.In(model.Map)
		}
	} else if v.typ.Kind == model.Slice && v.typ.Elem == model.Value && !input.JSON && l.merge(v.items()...).isBlank() {
		v.typ = model.String.In(model.Slice)
	}
	if p.In == "path" {
		v.nullable = false
	}
	f := v.field(p.In == "path" || p.Required && !l.signsIn(p))
	f.Symbol = model.Symbol{Key: key, Words: cmp.Or(p.Name, "Query"), Qualifier: string(input.In), Fixed: at.Node.Get("x-go-name").String()}
	f.Wire, f.Input, f.NilIsNull = p.Name, input, false
	f.Required = f.Required && !v.nullable
	if !f.Required {
		f.Const = "" // a switch, which the caller must be able to leave off
	}
	if items := at.Node.Get("items"); l.doc.Root.Get("swagger") != nil && items.Get("items") != nil {
		input.Inner = cmp.Or(spec.DelimitedStyles[items.Get("collectionFormat").String()], "form")
	}
	f.Doc, f.Deprecated = cmp.Or(p.Description, f.Doc), p.Deprecated
	for _, s := range v.parts {
		if n := l.written(s, "default"); n.String() != "" {
			if !f.Required {
				f.Doc += "\nUnset, the source takes " + n.JSON() + "."
			} else if f.Const == "" && p.In != "path" && !input.JSON && slices.Equal(v.jsonTypes(), []string{"string"}) && !f.Quoted {
				f.Doc, f.Const = f.Doc+"\nUnset, "+n.JSON()+" is sent.", tree.Quote(n.Text)
			}
			break
		}
	}
	return f
}

// nests reports whether a member or an item of a value has parts of its own.
func (l *lowerer) nests(m *merged) bool {
	return slices.ContainsFunc(append(slices.Collect(maps.Values(m.properties())), m.items()), func(schemas []*schema) bool {
		types := l.merge(schemas...).jsonTypes()
		return slices.Contains(types, "object") || slices.Contains(types, "array")
	})
}

// style keeps what departs from the defaults.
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

// matchPath pairs the placeholders of the path with the declared path parameters.
func (l *lowerer) matchPath(op operation, declared []*model.Field) {
	used := map[*model.Field]bool{}
	var out strings.Builder
	rest := 0
	literal := strings.NewReplacer("{", "%7B", "}", "%7D")
	for _, match := range placeholder.FindAllStringSubmatchIndex(op.Path, -1) {
		before, written, after := op.Path[:match[0]], op.Path[match[2]:match[3]], op.Path[match[1]:]
		name := cmp.Or(strings.Trim(written, "+*"), written) // {path+} may hold slashes
		f := findField(declared, written, name)
		if f == nil && strings.Contains(before, "?") {
			f = findField(op.Params.Fields, written, name)
			if f != nil && f.Input.In == model.InQuery && strings.HasSuffix(before, f.Wire+"=") {
				// The query parameter sends this pair.
				out.WriteString(literal.Replace(strings.TrimSuffix(op.Path[rest:match[0]], f.Wire+"=")))
				rest = match[1] + len(after) - len(strings.TrimPrefix(after, "&"))
				continue
			}
			f = nil
		}
		if f == nil {
			l.report.Warnf(op.at.Position(), "path parameter {%s} is not declared; it is taken to be a string", written)
			f = &model.Field{Type: model.String, Wire: name, Required: true, Input: &model.Input{In: model.InPath}}
			f.Symbol = model.Symbol{Key: "path:" + name, Words: name, Qualifier: "path"}
			declared = append(declared, f)
		}
		f.Input.Reserved = f.Input.Reserved || name != written
		f.Input.Quoted = strings.HasSuffix(before, "'") && strings.HasPrefix(after, "'")
		used[f] = true
		out.WriteString(literal.Replace(op.Path[rest:match[0]]) + "{" + f.Wire + "}")
		rest = match[1]
	}
	op.Path = strings.TrimRight(out.String()+literal.Replace(op.Path[rest:]), "?&")
	for _, f := range declared {
		if used[f] {
			op.Params.Fields = append(op.Params.Fields, f)
		} else {
			l.report.Warnf(op.at.Position(), "path parameter %q is not in the path; it is left out", f.Wire)
		}
	}
}

// findField looks for a placeholder as it is written, then more loosely.
func findField(fields []*model.Field, written, name string) *model.Field {
	i := slices.IndexFunc(fields, func(f *model.Field) bool { return f.Wire == written })
	if i < 0 {
		i = slices.IndexFunc(fields, func(f *model.Field) bool { return strings.EqualFold(f.Wire, name) })
	}
	if i < 0 {
		return nil
	}
	return fields[i]
}
