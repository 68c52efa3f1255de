package oracle

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

// checkResponses sends the method each response that the operation declares, in the media type that
// the method accepts.
func (t *methodCheck) checkResponses(params reflect.Value, accept string) {
	responses := t.operation.Responses.Map()
	for _, key := range sortedKeys(responses) {
		status, content := statusFor(key, responses), responses[key].Value.Content
		if t.Descriptor.Method == http.MethodHead || status == 204 || status == 205 || status/100 == 1 || status/100 == 3 ||
			len(content) == 0 {
			continue
		}
		in := finding{status: status, content: content, media: mediaFor(status, content, accept)}
		if in.media == "" {
			t.record(in, stageGenerate, errNotAccepted)
			continue
		}
		declared := content[in.media]
		in.schema = firstOf(declared.ItemSchema, declared.Schema)
		s := inJSON
		if isXML(in.media) {
			s = inPairs
		}
		for round := range t.rounds {
			var ok bool
			if in.value, ok = t.generate(t.sampler(round, false, s), in); !ok {
				break
			}
			t.checkResponse(params, in, countResponses)
		}
		for _, in.value = range mediaExamples(declared, in.schema) {
			if t.doc.conforms(in.schema, in.value, openapi3.VisitAsResponse()) {
				t.checkResponse(params, in, countExamples)
			} else {
				t.report.count(countInvalidExamples)
			}
		}
	}
}

var (
	errNotAccepted = errors.New("the method asks for none of the response's media types")
	errEnveloped   = errors.New("the value is in an envelope that its schema lacks")
	errCannotWrite = errors.New("the oracle cannot write this media type")
)

// statusFor returns a concrete status for a key such as "4XX" or "default" that no other key covers.
func statusFor(key string, all map[string]*openapi3.ResponseRef) int {
	if status, err := strconv.Atoi(key); err == nil {
		return status
	}
	status := 500
	switch {
	case key != "default":
		status = int(key[0]-'0') * 100
	case !slices.ContainsFunc(sortedKeys(all), func(key string) bool { return key[0] == '2' }):
		status = 200
	case all["5XX"] != nil:
		status = 600
	}
	for all[strconv.Itoa(status)] != nil {
		status += 11
	}
	return status
}

// mediaFor picks the media type as a server would. For an error it prefers JSON.
func mediaFor(status int, content openapi3.Content, accept string) string {
	if status/100 != 2 {
		accept = strings.Join(append([]string{"application/json"}, sortedKeys(content)...), ", ")
	}
	for asked := range strings.SplitSeq(accept, ", ") {
		if content[asked] != nil && (status/100 == 2 || isJSON(asked) || asked == "*/*") {
			return asked
		}
	}
	if status/100 != 2 {
		return sortedKeys(content)[0]
	}
	return ""
}

func mediaExamples(m *openapi3.MediaType, s *schema) []any {
	given := []any{m.Example}
	for _, name := range sortedKeys(m.Examples) {
		if e := m.Examples[name]; e != nil && e.Value != nil {
			given = append(given, e.Value.Value)
		}
	}
	return append(examplesOf(&schema{Examples: given}), examplesOf(s)...)
}

// checkResponse checks that a value is unchanged after the call decodes it and json.Marshal encodes
// it.
func (t *methodCheck) checkResponse(params reflect.Value, in finding, kind counter) {
	r := fakeResponse{status: in.status, media: in.media, body: encode(in.value)}
	switch {
	case strings.Contains(in.media, "json"):
	case strings.Contains(in.media, "event-stream") || isForm(in.media):
		t.record(in, stageGenerate, errCannotWrite)
		return
	case isText(in.value):
		r.body = []byte(in.value.(string))
	case isXML(in.media):
		r.body = t.doc.xmlDocument(in.schema, in.value).bytes()
	}
	if strings.Contains(in.media, "*") {
		r.media = "application/octet-stream"
	}
	result, err := t.client.call(t.method, params, r)
	if object, ok := in.value.(map[string]any); ok && errors.Is(err, source.ErrReported) {
		// The client took a field for an error report. Check the value again without that field.
		t.record(in, stageDecode, err)
		rest := maps.Clone(object)
		maps.DeleteFunc(rest, func(name string, _ any) bool { return strings.Contains(err.Error(), " in "+name+":") })
		if in.value = rest; len(rest) < len(object) {
			t.checkResponse(params, in, kind)
		}
		return
	}
	if in.status/100 != 2 {
		if result, err = t.errorBody(err, r, in); !result.IsValid() && err == nil {
			return
		}
	}
	if err == nil && !result.IsValid() {
		err = errors.New("the method returns nothing")
	}
	if !t.record(in, stageDecode, err) {
		return
	}
	t.report.count(kind)
	if content, ok := t.enveloped(in); ok {
		t.record(in, stageGenerate, errEnveloped)
		in.value = content
	}
	if data, ok := result.Interface().([]byte); ok && string(data) == string(r.body) {
		return
	}
	data, err := json.Marshal(result.Interface())
	if t.record(in, stageDecode, err) {
		got, _ := decode(data) // Marshal has checked it
		t.recordAll(in, stageReencode, t.doc.differences("", []*schema{in.schema}, in.value, got))
		t.recordAll(in, stageDecode, t.doc.untypedParts("", []*schema{in.schema}, in.value, result))
	}
}

// enveloped returns the content of a {"d": ...} envelope that the schema does not declare, if the
// method is one that removes such envelopes.
func (t *methodCheck) enveloped(in finding) (content map[string]any, ok bool) {
	object, _ := in.value.(map[string]any)
	content, ok = object["d"].(map[string]any)
	return content, ok && len(object) == 1 && in.status/100 == 2 &&
		!declaresPartOf(t.doc.applicableSchemas([]*schema{in.schema}, in.value), in.value) &&
		slices.ContainsFunc(t.Descriptor.Responses, func(r source.Response) bool { return r.Envelope })
}

// errorBody decodes an error's body into the type that the descriptor declares for it, as
// source.ErrorBody does. It returns the zero Value if no type is declared.
func (t *methodCheck) errorBody(failure error, r fakeResponse, in finding) (reflect.Value, error) {
	e, ok := errors.AsType[*source.Error](failure)
	if !ok || e.StatusCode != r.status || string(e.Body) != string(r.body) {
		return reflect.Value{}, errors.Join(errors.New("the error does not hold the response"), failure)
	}
	code := strconv.Itoa(r.status)
	for _, status := range []string{code, code[:1] + "XX", "default"} {
		for _, declared := range t.Descriptor.Responses {
			if declared.Status == status && declared.Body != nil {
				body := reflect.New(reflect.TypeOf(declared.Body).Elem())
				return body, wire.Options{}.DecodeBody(declared.Format, r.media, e.Body, body.Interface())
			} else if declared.Status == status {
				return reflect.Value{}, t.untypedErrorBody(in)
			}
		}
	}
	return reflect.Value{}, t.untypedErrorBody(in)
}

func (t *methodCheck) untypedErrorBody(in finding) error {
	if all := t.doc.applicableSchemas([]*schema{in.schema}, in.value); isJSON(in.media) && declaresPartOf(all, in.value) {
		return &mismatch{"", raw, in.value, in.value, all}
	}
	return nil
}
