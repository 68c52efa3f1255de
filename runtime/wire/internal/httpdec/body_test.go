package httpdec_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/wire"
)

type response struct {
	format            wire.Format
	contentType, body string
	into              any
	want              string
}

func (r response) decode() error {
	return wire.Options{}.DecodeBody(r.format, r.contentType, []byte(r.body), r.into)
}

func wantResponses(t *testing.T, cases []response) {
	t.Helper()
	for _, r := range cases {
		if err := r.decode(); err != nil {
			t.Errorf("%q as %s: %v", r.body, r.contentType, err)
			continue
		}
		wantModel(t, r.body, r.into, r.want)
	}
}

func TestResponseIsReadInItsCharset(t *testing.T) {
	wantResponses(t, []response{
		{wire.FormatJSON, "application/json", "\xef\xbb\xbf\"°\"", new(string), `"°"`},
		{wire.FormatJSON, `application/json;Charset="ISO-8859-1"`, "\"\xb0\"", new(string), `"°"`},
		{wire.FormatJSON, "application/json; charset=iso-8859-1", "\xef\xbb\xbf\"°\"", new(string), `"°"`},
		{wire.FormatJSON, "application/json; charset=utf-8", "\xff\xfe\"\x00\xb0\x00\"\x00", new(string), `"°"`},
		{wire.FormatJSON, "application/json; charset=utf8", `"°"`, new(string), `"°"`},
		{wire.FormatJSON, "application/json; charset=binary", `"a"`, new(string), `"a"`},
		{wire.FormatText, "text/plain; charset=utf-16be", "\x00\xb0", new(string), `"°"`},
		{wire.FormatText, "text/csv; charset=Shift_JIS", "\x89\xb7", new(string), `"温"`},
		{wire.FormatXML, "text/xml; charset=iso-8859-1", "<?xml version='1.0' encoding='iso-8859-1'?><a>\xb0</a>", new(string), `"°"`},
		{wire.FormatForm, formType + "; charset=iso-8859-1", "a=%B0", new(map[string]string), `{"a":"°"}`},
		{wire.FormatBinary, "text/plain; charset=utf-16", "\xff\xfe", new([]byte), `"//4="`},
	})
	expect.ErrorSays(t, response{wire.FormatText, "text/plain; charset=klingon", "\xb0", new(string), ""}.decode(), `"klingon"`)
}

func TestBytesOutsideTheCharsetAreRefusedAndNotReplaced(t *testing.T) {
	for _, r := range []response{
		{wire.FormatJSON, "application/json; charset=shift_jis", "\"a\x81\xffb\"", new(string), "not valid in its charset"},
		{wire.FormatJSON, "application/json; charset=utf8", "\"a\xffb\"", new(string), "not valid Unicode"},
		{wire.FormatXML, "text/xml", "<?xml version='1.0' encoding='Shift_JIS'?><a>\x81\xff</a>", new(string), "not valid in its charset"},
		{wire.FormatText, "text/plain", "\xff\xfe\x00\x00a\x00\x00\x00", new(string), "UTF-32"},
		{wire.FormatText, "text/plain; charset=utf-32be", "\x00\x00\x00a", new(string), "not supported"},
	} {
		expect.ErrorSays(t, r.decode(), r.want)
	}
	wantResponses(t, []response{{wire.FormatText, "text/plain; charset=utf-16be", "\xff\xfd", new(string), "\"\uFFFD\""}})
}

func TestWrongContentTypeWithOneMeaningIsAccepted(t *testing.T) {
	type state string
	const color = `{"R":1,"G":2,"B":3}`
	wantResponses(t, []response{
		{wire.FormatJSON, "text/html", color, new(rgb), color},
		{wire.FormatJSON, "", color, new(rgb), color},
		{wire.FormatXML, "application/json", color, new(rgb), color},
		{wire.FormatForm, "application/json", color, new(rgb), color},
		{wire.FormatText, "application/json", color, new(rgb), color},
		{wire.FormatJSON, "text/plain", "pong\n", new(string), `"pong\n"`},
		{wire.FormatJSON, "text/plain", "running", new(*state), `"running"`},
		{wire.FormatJSON, "text/plain", `"pong"`, new(string), `"pong"`},
		{wire.FormatText, "application/json", `"a\nb"`, new(string), `"a\nb"`},
		{wire.FormatText, "application/json", `[1]`, new(string), `"[1]"`},
		{wire.FormatText, "text/plain", `"a"`, new(string), `"\"a\""`},
	})
	for _, r := range []response{
		{wire.FormatJSON, "application/json", "pong", new(string), ""},
		{wire.FormatJSON, "text/plain", "pong", new(rgb), "text/plain, not JSON"},
		{wire.FormatJSON, "application/xml", "<a/>", new(rgb), "application/xml, not JSON"},
		{wire.FormatEvents, "text/event-stream", "", new(rgb), "events"},
		{wire.FormatText, "text/plain", "", "", "string"},
	} {
		expect.ErrorSays(t, r.decode(), r.want)
	}
}

func TestTextDecodesIntoScalars(t *testing.T) {
	wantResponses(t, []response{
		{wire.FormatText, "text/plain", " a\n", new(string), `" a\n"`},
		{wire.FormatText, "text/plain", "", new(*string), `""`},
		{wire.FormatText, "text/plain", "9007199254740993\n", new(int64), "9007199254740993"},
		{wire.FormatText, "text/plain", "False", new(bool), "false"},
		{wire.FormatText, "text/plain", "2024-03-01\r\n", new(wire.Date), `"2024-03-01"`},
		{wire.FormatText, "text/plain", "aGVs\r\nbG8=", new([]byte), `"aGVsbG8="`},
		{wire.FormatText, "text/plain", "7", new(wire.Value), `"7"`},
	})
	for _, body := range []string{"", "seven", "7.5", "300"} {
		if err := (response{wire.FormatText, "text/plain", body, new(int8), ""}).decode(); err == nil {
			t.Errorf("%q is read as an int8", body)
		}
	}
}

func TestFormResponseIsReadByItsType(t *testing.T) {
	type token struct {
		Color   *rgb       `json:"color,omitzero"`
		Expires int64      `json:"expires"`
		Lines   []int64    `json:"lines,omitzero"`
		Odd     *string    `json:"o[d]d[s],omitzero"`
		Scopes  []string   `json:"scopes"`
		Extra   wire.Extra `json:"-" wire:"extra"`
	}
	var cases []response
	for body, want := range map[string]string{
		"expires=60&scopes=a+b&x=%3D\n":                 `{"expires":60,"scopes":["a b"],"x":"="}`,
		"expires=1&lines=1&lines=2&o[d]d[s]=7":          `{"expires":1,"lines":[1,2],"o[d]d[s]":"7","scopes":[]}`,
		"expires=1&lines[1]=2&lines[0]=1&scopes[]=a":    `{"expires":1,"lines":[1,2],"scopes":["a"]}`,
		"expires=1&color[R]=1&color[G]=2&color[B]=3":    `{"color":{"R":1,"G":2,"B":3},"expires":1,"scopes":[]}`,
		`expires=1&color={"R":1,"G":2,"B":3}&lines=[4]`: `{"color":{"R":1,"G":2,"B":3},"expires":1,"lines":[4],"scopes":[]}`,
	} {
		cases = append(cases, response{wire.FormatForm, formType, body, new(token), want})
	}
	wantResponses(t, append(cases, response{wire.FormatForm, formType, "a[b]=1", new(map[string]string), `{"a[b]":"1"}`}))
	for body, want := range map[string]string{"": "expires", "expires=%zz": "not a form", "x" + strings.Repeat("[a]", 1001) + "=1": "deeper"} {
		expect.ErrorSays(t, response{wire.FormatForm, formType, body, new(token), ""}.decode(), want)
	}
}

func TestResponseKeepsNoReferenceToItsBuffer(t *testing.T) {
	for format, into := range map[wire.Format]any{wire.FormatBinary: new([]byte), wire.FormatText: new(string)} {
		body := []byte("data")
		if err := (wire.Options{}).DecodeBody(format, "", body, into); err != nil {
			t.Fatal(err)
		}
		clear(body)
		expect.Equal(t, format.String(), reflect.ValueOf(into).Elem().Convert(reflect.TypeFor[string]()).String(), "data")
	}
}

func BenchmarkDecodeBody(b *testing.B) {
	for _, r := range []response{
		{format: wire.FormatJSON, contentType: "application/json; charset=utf-8", body: `{"R":100,"G":200,"B":150}`},
		{format: wire.FormatXML, contentType: "application/xml", body: `<c><R>100</R><G>200</G><B>150</B></c>`},
		{format: wire.FormatForm, contentType: formType, body: `R=100&G=200&B=150`},
	} {
		b.Run(r.format.String(), func(b *testing.B) {
			body, color := []byte(r.body), new(rgb)
			b.ReportAllocs()
			for b.Loop() {
				if err := (wire.Options{}).DecodeBody(r.format, r.contentType, body, color); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

type rgb struct {
	R     int64      `json:"R"`
	G     int64      `json:"G"`
	B     int64      `json:"B"`
	Extra wire.Extra `json:"-" wire:"extra"`
}

// wantModel compares a decoded value by its JSON.
func wantModel(t *testing.T, what string, got any, want string) {
	t.Helper()
	data, err := wire.Marshal(got)
	if err != nil {
		t.Fatalf("%s: %v", what, err)
	}
	expect.Equal(t, what, string(data), want)
}

const formType = "application/x-www-form-urlencoded"
