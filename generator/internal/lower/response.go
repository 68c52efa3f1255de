package lower

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
)

// answer is one declared response.
type answer struct {
	status   string
	success  bool
	declared *openapi3.Response
	at       *spec.Place
	contents []content
}

func (l *lowerer) responses(op operation) {
	answers := l.answers(op)
	l.responseHeaders(op, answers)
	l.result(op.Operation, answers)

	// A success that can be had in another form is another method.
	i := slices.IndexFunc(answers, func(a answer) bool { return a.success && a.contents != nil })
	if i < 0 {
		return
	}
	op.Media.Result = answers[i].contents[0].at.Name
	for _, c := range answers[i].contents[1:] {
		other := *op.Operation
		other.Symbol = model.Symbol{Key: op.Key + " as " + c.at.Name, Base: &op.Symbol, Words: "As " + mediaWord(c.media)}
		other.Doc = "It asks for " + c.media + ".\n\n" + op.Doc
		other.ID, other.Media = "", model.Media{}
		l.otherForms[op.Operation] = append(l.otherForms[op.Operation], &other)
		answers := slices.Clone(answers)
		answers[i].contents = []content{c}
		l.result(&other, answers)
		l.client.Operations = append(l.client.Operations, &other)
	}
}

func (l *lowerer) answers(op operation) []answer {
	declared := op.declared.Responses.Map()
	statuses := sortedKeys(declared)
	var answers []answer
	kept := l.kept[op.Key].Result
	redirects := leadsToFile(op.Method, declared)
	for _, key := range statuses {
		a := answer{status: strings.ToUpper(key), success: isSuccess(key), declared: declared[key].Value}
		a.at = l.doc.PlaceOf(a.declared.Extensions)
		if op.Method != http.MethodHead && key != "204" && key != "205" && key != "304" {
			chosen := ""
			if a.success && len(a.declared.Content) > 0 {
				chosen, kept = kept, "" // it is that of the first success with content
			}
			a.contents = l.contents(a.at, a.declared.Content, false, chosen)
		}
		if a.status == "DEFAULT" {
			// With no success declared, it is what a success looks like, if that has content.
			if a.status = "default"; !redirects && !slices.ContainsFunc(statuses, isSuccess) {
				a.status, a.success = "2XX", true
				if a.contents != nil {
					answers = append(answers, answer{status: "204", success: true, declared: a.declared})
				}
			}
		}
		if !redirects || a.status != "200" && a.status != "2XX" {
			answers = append(answers, a)
		}
	}
	if redirects {
		file := content{media: "*/*", format: model.Binary, at: op.at.Child(spec.RoleMedia, "*/*")}
		answers = append(answers, answer{status: "200", success: true, declared: &openapi3.Response{}, contents: []content{file}})
	}
	return answers
}

// leadsToFile reports whether all that an operation has to give lies behind a redirect.
// The runtime follows that, so the method must return what it finds there.
func leadsToFile(method string, declared map[string]*openapi3.ResponseRef) bool {
	succeeds, moves, points := false, false, false
	for status, response := range declared {
		switch strings.ToUpper(status) {
		case "301", "308", "3XX":
			moves = true
		case "302", "303", "307":
			points = true
		}
		if isSuccess(status) && len(response.Value.Content) > 0 {
			return false
		}
		succeeds = succeeds || isSuccess(status)
	}
	if fallback := declared["default"]; !succeeds && !points && fallback != nil && len(fallback.Value.Content) > 0 {
		return false // it describes the success
	}
	return method != http.MethodHead && (!succeeds && (moves || points) || method == http.MethodGet && points)
}

// result sets an operation's responses and the type that it returns.
func (l *lowerer) result(op *model.Operation, answers []answer) {
	op.Descriptor = model.Symbol{Key: op.Key + " descriptor", Base: &op.Symbol}
	op.Responses, op.Result = nil, nil
	var types []*model.Type // of each response; nil for an error or no content
	mayBeNil, several := false, false
	for _, a := range answers {
		r := model.Response{Status: a.status, Success: a.success}
		var t *model.Type
		switch {
		case a.contents == nil:
			mayBeNil = mayBeNil || a.success
		case a.success:
			r.Media, r.Format = a.contents[0].media, a.contents[0].format
			t, r.Nullable = l.successType(a.contents[0])
			mayBeNil = mayBeNil || r.Nullable
			several = several || op.Result != nil && !op.Result.Equal(t)
			op.Result = cmp.Or(op.Result, t)
		case slices.Contains([]model.Format{model.JSON, model.XML, model.Form}, a.contents[0].format):
			if body := l.contentValue(a.contents[0]).typ; body != model.Value {
				r.Format, r.Body = a.contents[0].format, body
			}
		}
		op.Responses, types = append(op.Responses, r), append(types, t)
	}
	switch {
	case several:
		l.resultStruct(op, types)
	case op.Result != nil && op.Result.Kind != model.Stream && (mayBeNil || op.Result.Struct() != nil):
		op.Result = op.Result.Optional()
	}
	op.Responses = withoutIdle(op.Responses, op.Method != http.MethodGet && op.Result == model.ReadCloser)
}

func (l *lowerer) successType(c content) (t *model.Type, nullable bool) {
	switch c.format {
	case model.Binary:
		return model.ReadCloser, false
	case model.Events:
		return l.eventData(c).In(model.Event).In(model.Stream), false
	}
	v := l.contentValue(c)
	if c.format != model.Lines {
		return v.typ, v.nullable
	}
	if v.nullable {
		v.typ = v.typ.Optional()
	}
	return v.typ.In(model.Stream), false
}

// eventData returns the type of a server-sent event's data. OpenAPI 3.2 describes
// the whole event; earlier files describe the data, or a list of either.
func (l *lowerer) eventData(c content) *model.Type {
	schemas := c.schemas
	m := l.merge(schemas...)
	if items := m.items(); items != nil {
		schemas, m = items, l.merge(items...)
	}
	properties := m.properties()
	whole := len(properties) > 0 && !slices.ContainsFunc(sortedKeys(properties), func(name string) bool {
		return !slices.Contains([]string{"data", "event", "id", "retry"}, name)
	})
	if data := l.merge(properties["data"]...); whole && (properties["data"] != nil || properties["event"] != nil) {
		schemas = properties["data"]
		if i := slices.IndexFunc(data.parts, func(s *schema) bool { return s.ContentSchema != nil }); i >= 0 {
			schemas = []*schema{data.parts[i].ContentSchema.Value}
		}
	}
	v := l.lower(c.at, schemas...)
	if v.typ == model.Value && len(v.types) == 0 || slices.Equal(v.jsonTypes(), []string{"string"}) {
		return model.String
	}
	return v.typ
}

// resultStruct gives each success with content a field of its own.
func (l *lowerer) resultStruct(op *model.Operation, types []*model.Type) {
	d := l.declareFor(op, model.Result, "Result")
	for i, t := range types {
		if t == nil {
			continue
		}
		r := &op.Responses[i]
		if t.Kind == model.Stream {
			t, r.Format = model.ReadCloser, model.Binary
		}
		r.Field = &model.Field{Symbol: model.Symbol{Key: r.Status, Words: statusWord(r.Status)}, Type: t.Optional(), Wire: r.Status}
		d.Fields = append(d.Fields, r.Field)
	}
	op.Result = d.Type().In(model.Pointer)
}

// withoutIdle drops the errors that have no body, unless they keep a range or
// default that has one from applying. The 302 of a write that leads to a file stays, as the
// runtime follows only one that is declared.
func withoutIdle(responses []model.Response, writeToFile bool) []model.Response {
	return slices.DeleteFunc(slices.Clone(responses), func(r model.Response) bool {
		return !r.Success && r.Body == nil && (r.Status != "302" || !writeToFile) && !slices.ContainsFunc(responses, func(wider model.Response) bool {
			return wider.Body != nil && (wider.Status == "default" || wider.Status == r.Status[:1]+"XX")
		})
	})
}

// responseHeaders gathers the headers that the successes declare into one struct.
func (l *lowerer) responseHeaders(op operation, answers []answer) {
	seen := map[string]bool{"header:content-type": true}
	for _, a := range answers {
		for _, name := range sortedKeys(a.declared.Headers) {
			key := "header:" + strings.ToLower(name)
			if !a.success || seen[key] || !httpToken.MatchString(name) {
				continue
			}
			seen[key] = true
			p := a.declared.Headers[name].Value.Parameter
			p.In, p.Name = "header", name
			f := l.parameter(&p, key)
			f.Const, f.Input.IdempotencyKey = "", false
			if op.Headers == nil {
				op.Headers = l.declareFor(op.Operation, model.Headers, "Headers")
			}
			op.Headers.Fields = append(op.Headers.Fields, f)
		}
	}
}
