package source_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"golang.org/x/text/encoding/unicode"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

func TestSuccessWithoutItsValueIsAnErrorAndNotAZero(t *testing.T) {
	for want, n := range map[string]*network{
		"200 OK: the response has no content":         answering(200, ""),
		"204 No Content: the response has no content": answering(204, ""),
		"the response is null":                        answering(200, "null"),
		`"tag.ID: optional"`:                          answering(200, "{}"),
		"HTML page":                                   {status: 200, contentType: "text/html", body: "<!DOCTYPE html><html></html>"},
	} {
		got, err := readTag(t, connect(t, n))
		if fails(t, err, want); got != nil {
			t.Errorf("%s: the error comes with %v", want, got)
		}
	}
}

func TestUndeclaredSuccessIsReadAsTheDeclaredOne(t *testing.T) {
	if got, err := readTag(t, connect(t, answering(201, `{"id":"a"}`))); err != nil || got.ID != "a" {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := source.Call(t.Context(), connect(t, answering(204, "")), &listTags, nil, nil); err != nil || len(got) != 0 {
		t.Errorf("a 204 for a list gave %v, %v; want an empty list", got, err)
	}
}

func TestMultiStatusReturnsItsResultAndErrPartial(t *testing.T) {
	got, err := readTag(t, connect(t, answering(207, `{"id":"a"}`)))
	if !errors.Is(err, source.ErrPartial) || got == nil || got.ID != "a" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestErrorFieldTurnsASuccessIntoAnError(t *testing.T) {
	api := &source.API{Name: "pi", ErrorField: []string{"WebException"}}
	for body, failed := range map[string]bool{
		`{"id":"a","WebException":{"title":"Archive offline"}}`: true,
		`{"WebException":{"title":"Archive offline"}}`:          true, // broke off before its required field
		`{"id":"a","WebException":null}`:                        false,
		`{"id":"WebException"}`:                                 false,
		`{"id":"a","inner":{"WebException":{"title":"x"}}}`:     false,
	} {
		got, err := readTag(t, connectTo(t, api, "https://pi.test", answering(200, body)))
		if errors.Is(err, source.ErrReported) != failed || (got == nil) != failed {
			t.Errorf("%s: got %v, %v", body, got, err)
		}
		if failed {
			fails(t, err, "Archive offline")
		}
	}
}

func TestErrorFieldIsFoundHoweverTheResponseIsWritten(t *testing.T) {
	api := &source.API{Name: "pi", ErrorField: []string{"fault"}}
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(`{"id":"a","fault":"boom"}`)
	for _, c := range []struct {
		format wire.Format
		body   string
		failed bool
	}{
		{wire.FormatJSON, `{"d":{"id":"a","fault":"boom"}}`, true},
		{wire.FormatJSON, `{"id":"a","f\u0061ult":"boom"}`, true},
		{wire.FormatJSON, `{"x":1,"x":2,"fault":"boom"}`, true},
		{wire.FormatJSON, utf16, true},
		{wire.FormatJSON, `{"id":"a","fault":"0"}`, true},
		{wire.FormatJSON, `{"id":"a","fault":0.0}`, false},
		{wire.FormatXML, `<r><id>a</id><fault>boom</fault></r>`, true},
		{wire.FormatXML, `<r><id>a</id><fault>false</fault></r>`, false},
		{wire.FormatForm, `id=a&fault=boom`, true},
		{wire.FormatForm, `id=a&fault=0`, false},
	} {
		op := &source.Op[*noParams, *tag]{Method: "GET", Path: "/", Responses: []source.Response{{Status: "200", Media: "a/b", Format: c.format, Envelope: true}}}
		_, err := source.Call(t.Context(), connectTo(t, api, "https://pi.test", answering(200, c.body)), op, nil, nil)
		if errors.Is(err, source.ErrReported) != c.failed || (err != nil) != c.failed {
			t.Errorf("%q: %v", c.body, err)
		}
	}
	write := &source.Op[*noParams, source.NoContent]{Method: "POST", Path: "/", Responses: []source.Response{{Status: "200"}}}
	fails(t, source.Do(t.Context(), connectTo(t, api, "https://pi.test", answering(200, `{"fault":"boom"`)), write, nil, nil), "may report a failure")
}

func TestCutDownloadIsAnError(t *testing.T) {
	body, err := source.Call(t.Context(), connect(t, &network{status: 200, body: "half", cut: true}), &download, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	_, err = io.ReadAll(body)
	fails(t, err, "plant.Download: GET /file")
}

func TestCaptureResponseKeepsUndeclaredContentAndTheStatusOfAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var info source.ResponseInfo
		capture := []source.CallOption{source.CaptureResponse(&info)}
		if err := source.Do(t.Context(), connect(t, answering(200, `{"job":7}`)), &reset, nil, capture); err != nil || string(info.Body) != `{"job":7}` {
			t.Errorf("got %+v, %v", info, err)
		}
		_, err := readTag(t, connect(t, answering(500, "")), capture...)
		if err == nil || info.StatusCode != http.StatusInternalServerError || info.Attempts != 4 || info.Body != nil {
			t.Errorf("got %+v, %v", info, err)
		}
	})
}

func TestLoginPageCountsAsARejectedPassword(t *testing.T) {
	page := &network{status: 200, contentType: "text/html", body: `<form><input type=password></form>`}
	c := connect(t, page, source.WithAuth(auth.Basic("user", "wrong")))
	for range 5 {
		if _, err := readTag(t, c); !errors.Is(err, source.ErrRejected) || detailsOf(err).RetryAt.IsZero() {
			t.Errorf("got %v", err)
		}
	}
	if len(page.seen) != 1 {
		t.Errorf("the password was sent %d times", len(page.seen))
	}
}

func TestJSONThatIsLabelledHTMLProvesThePassword(t *testing.T) {
	n := &network{status: 200, contentType: "text/html", body: `{"id":"a"}`}
	c := connect(t, n, source.WithAuth(auth.Basic("user", "right")))
	if _, err := readTag(t, c); err != nil {
		t.Fatal(err)
	}
	n.status = 401
	if _, err := readTag(t, c); err == nil || errors.Is(err, source.ErrRejected) {
		t.Errorf("a forbidden object gave %v", err)
	}
}

func TestODataEnvelopeThatTheSpecLacksIsTakenOff(t *testing.T) {
	op := &source.Op[*noParams, *tag]{Method: "GET", Path: "/", Responses: []source.Response{{Status: "200", Media: "application/json", Envelope: true}}}
	deep := strings.Repeat("[", 1200) + strings.Repeat("]", 1200)
	api := &source.API{Defaults: resilience.Settings{MaxJSONDepth: new(2000)}}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`{"d":{"id":"a"}}`)
	_, err := source.Call(t.Context(), connect(t, answering(200, `{"d":{"id":"a"},"__next":"b"}`)), op, nil, nil)
	fails(t, err, `more than its "d"`)
	for _, body := range []string{`{"d":{"id":"a"}}`, ` { "d" : {"id":"a"} } `, `{"id":"a"}`, `{"id":"a","d":{"id":"b"}}`, `{"d":{"id":"a","x":` + deep + `}}`, utf16} {
		if got, err := source.Call(t.Context(), connectTo(t, api, "https://plant.test", answering(200, body)), op, nil, nil); err != nil || got.ID != "a" {
			t.Errorf("%s gave %v, %v", body, got, err)
		}
	}
}
