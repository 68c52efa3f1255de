package oracle

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/getkin/kin-openapi/openapi3filter"
)

const upload = "an upload"

var errUndeclaredMedia = errors.New("the spec does not declare this media type")

// fillBody sets one of the params' body fields, if the operation has a body and this round sends it.
func (t *methodCheck) fillBody(params reflect.Value, round int) (in finding, wanted, ok bool) {
	if t.operation.RequestBody == nil || len(t.operation.RequestBody.Value.Content) == 0 {
		return in, false, false
	}
	declared := t.operation.RequestBody.Value
	if !declared.Required && modeOf(round) == minimal {
		return in, false, false
	}
	fields, names := tagged(params, "body")
	if fields == nil {
		return in, true, t.record(in, stageField, errNoField)
	}
	i := round % len(fields)
	in.content, in.media = declared.Content, names[i]
	content := declared.Content.Get(in.media)
	if content == nil {
		return in, true, t.record(in, stageField, errUndeclaredMedia)
	}
	in.schema = firstOf(content.Schema)
	if fields[i].Kind() == reflect.Interface {
		fields[i].Set(reflect.ValueOf(strings.NewReader(upload)))
		in.value, in.opaque = upload, true
		return in, true, true
	}
	s := inPairs
	if isJSON(in.media) {
		s = inJSON
	}
	if content.Schema == nil && fields[i].Kind() == reflect.Map {
		in.schema = &schema{Required: []string{"field"}}
	}
	return in, true, t.set(fields[i], &in, t.sampler(round, true, s))
}

// isJSON does not use package mediatype, so that a mistake there cannot hide itself.
func isJSON(media string) bool {
	base, _, _ := strings.Cut(strings.ToLower(media), ";")
	return strings.HasSuffix(base, "/json") || strings.HasSuffix(base, "+json")
}

func (t *methodCheck) checkBody(sent *openapi3filter.RequestValidationInput, in finding) {
	var got any = string(t.client.body)
	if !in.opaque {
		err := openapi3filter.ValidateRequestBody(context.Background(), sent, t.operation.RequestBody.Value)
		accepted := t.record(in, stageValidate, err)
		validated, decoded := sent.Request.Body.(interface{ ValidatedValue() any })
		switch {
		case isJSON(in.media):
			if got, err = decode(t.client.body); !t.record(in, stageCompare, err) {
				return
			}
		case isXML(in.media) && !isText(in.value):
			t.checkXMLBody(in)
			return
		case decoded:
			got = normalize(validated.ValidatedValue())
		default:
			return
		}
		if accepted {
			t.report.count(countBodies)
		}
	}
	t.recordAll(in, stageCompare, t.doc.differences("", []*schema{in.schema}, in.value, got))
}

func isText(value any) bool {
	_, ok := value.(string)
	return ok
}

func (t *methodCheck) checkXMLBody(in finding) {
	want, errWant := canonical(t.doc.xmlDocument(in.schema, in.value).bytes())
	got, errGot := canonical(t.client.body)
	err := errors.Join(errWant, errGot)
	if err == nil && want != got {
		err = fmt.Errorf("%s became %s", want, got)
	}
	if t.record(in, stageCompare, err) {
		t.report.count(countXMLBodies)
	}
}
