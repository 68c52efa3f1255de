package lower

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"golang.org/x/net/http/httpguts"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
)

// response is one declared response.
type response struct {
	status   string
	success  bool
	declared *openapi3.Response
	at       *spec.Place
	contents []content
}

// responses sets an operation's result. If the first success with content has further media types,
// it adds and returns a method for each, such as ListAsCSV.
func (l *lowerer) responses(op operation) (others []*model.Operation) {
	responses := l.declaredResponses(op)
	l.responseHeaders(op, responses)
	l.result(op.Operation, responses)

	i := slices.IndexFunc(responses, func(resp response) bool { return resp.success && resp.contents != nil })
	if i < 0 {
		return nil
	}
	op.Media.Result = responses[i].contents[0].at.Name
	for _, c := range responses[i].contents[1:] {
		other := *op.Operation
		other.Symbol = model.Symbol{Key: op.Key + " as " + c.at.Name, Base: &op.Symbol, Words: "As " + mediaWord(c.media)}
		other.Doc = "It asks for " + c.media + ".\n\n" + op.Doc
		other.ID, other.Media = "", model.Media{}
		responses := slices.Clone(responses)
		responses[i].contents = []content{c}
		l.result(&other, responses)
		others = append(others, &other)
	}
	l.client.Operations = append(l.client.Operations, others...)
	return others
}

func (l *lowerer) declaredResponses(op operation) []response {
	declared := op.declared.Responses.Map()
	statuses := sortedKeys(declared)
	op.Statuses = statuses
	var responses []response
	locked := l.lockedMedia[op.Key].Result
	redirects := redirectsToFile(op.Method, declared)
	for _, key := range statuses {
		resp := response{status: strings.ToUpper(key), success: isSuccess(key), declared: declared[key].Value}
		resp.at = l.doc.PlaceOf(resp.declared.Extensions)
		if op.Method != http.MethodHead && key != "204" && key != "205" && key != "304" {
			chosen := ""
			if resp.success && len(resp.declared.Content) > 0 {
				chosen, locked = locked, "" // the lock has the media type of the first success with content
			}
			resp.contents = l.contents(resp.at, resp.declared.Content, false, chosen)
		}
		if resp.status == "DEFAULT" {
			// If no success is declared, "default" describes the success, and a 204 is allowed too.
			if resp.status = "default"; !redirects && !slices.ContainsFunc(statuses, isSuccess) {
				resp.status, resp.success = "2XX", true
				if resp.contents != nil {
					responses = append(responses, response{status: "204", success: true, declared: resp.declared})
				}
			}
		}
		if !redirects || resp.status != "200" && resp.status != "2XX" {
			responses = append(responses, resp)
		}
	}
	if redirects {
		file := content{media: "*/*", format: model.Binary, at: op.at.Child(spec.RoleMedia, "*/*")}
		responses = append(responses, response{status: "200", success: true, declared: &openapi3.Response{}, contents: []content{file}})
	}
	return responses
}

// redirectsToFile reports whether an operation delivers its result only through a redirect. The
// runtime follows redirects, so the method must return the file that it finds there.
func redirectsToFile(method string, declared map[string]*openapi3.ResponseRef) bool {
	succeeds, permanent, temporary := false, false, false
	for status, ref := range declared {
		if isSuccess(status) && len(ref.Value.Content) > 0 {
			return false
		}
		succeeds = succeeds || isSuccess(status)
		permanent = permanent || status == "301" || status == "308" || strings.EqualFold(status, "3XX")
		temporary = temporary || status == "302" || status == "303" || status == "307"
	}
	if fallback := declared["default"]; !succeeds && !temporary && fallback != nil && len(fallback.Value.Content) > 0 {
		return false // "default" describes the success
	}
	return method != http.MethodHead && (!succeeds && (permanent || temporary) || method == http.MethodGet && temporary)
}

// result sets an operation's responses and the type that it returns.
func (l *lowerer) result(op *model.Operation, responses []response) {
	op.Descriptor = model.Symbol{Key: op.Key + " descriptor", Base: &op.Symbol}
	op.Responses, op.Result = nil, nil
	var types []*model.Type // of each response; nil for an error or no content
	mayBeNil, several := false, false
	for _, resp := range responses {
		r := model.Response{Status: resp.status, Success: resp.success}
		var t *model.Type
		switch {
		case resp.contents == nil:
			mayBeNil = mayBeNil || resp.success
		case resp.success:
			r.Media, r.Format = resp.contents[0].media, resp.contents[0].format
			t, r.Nullable = l.successType(resp.contents[0])
			mayBeNil = mayBeNil || r.Nullable
			several = several || op.Result != nil && !op.Result.Equal(t)
			op.Result = cmp.Or(op.Result, t)
		case slices.Contains([]model.Format{model.JSON, model.XML, model.Form}, resp.contents[0].format):
			if body := l.contentValue(resp.contents[0]).typ; body != model.Value {
				r.Format, r.Body = resp.contents[0].format, body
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
	op.Responses = dropUnusedErrors(op.Responses, op.Method != http.MethodGet && op.Result == model.ReadCloser)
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

// eventData returns the type of a server-sent event's data. In OpenAPI 3.2 the schema describes the
// whole event. In earlier specs it describes the data, or a list of events or of data.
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
		r.Field = &model.Field{Symbol: model.Symbol{Key: r.Status, Words: statusWord(r.Status)}, Type: t.Optional(), WireName: r.Status}
		d.Fields = append(d.Fields, r.Field)
	}
	op.Result = d.Type().In(model.Pointer)
}

// dropUnusedErrors drops the error responses that have no body, unless they override a range or a
// default that has a body. It keeps the 302 of a write that redirects to a file, because the
// runtime follows that redirect only if it is declared.
func dropUnusedErrors(responses []model.Response, writeToFile bool) []model.Response {
	return slices.DeleteFunc(slices.Clone(responses), func(r model.Response) bool {
		hasWiderBody := func(wider model.Response) bool {
			return wider.Body != nil && (wider.Status == "default" || wider.Status == r.Status[:1]+"XX")
		}
		return !r.Success && r.Body == nil && (r.Status != "302" || !writeToFile) && !slices.ContainsFunc(responses, hasWiderBody)
	})
}

// responseHeaders gathers the headers that the successes declare into one struct.
func (l *lowerer) responseHeaders(op operation, responses []response) {
	seen := map[string]bool{"header:content-type": true}
	for _, resp := range responses {
		for _, name := range sortedKeys(resp.declared.Headers) {
			key := "header:" + strings.ToLower(name)
			if !resp.success || seen[key] || !httpguts.ValidHeaderFieldName(name) {
				continue
			}
			seen[key] = true
			p := resp.declared.Headers[name].Value.Parameter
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
