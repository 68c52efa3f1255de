package httpenc_test

import (
	"io"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/wire"
)

type sentBody struct {
	tag             string
	value           any
	mediaType, want string
}

func wantBodies(t *testing.T, cases []sentBody) {
	t.Helper()
	for _, c := range cases {
		r := mustEncode(t, "/", tagged{c.tag, c.value})
		expect.Equal(t, c.tag, r.Header.Get("Content-Type"), c.mediaType)
		expect.Equal(t, c.tag, drain(t, r.Body), c.want)
		wantReplay(t, r, c.want)
	}
}

func wantReplay(t *testing.T, r wire.Request, want string) {
	t.Helper()
	if r.GetBody == nil || r.ContentLength != int64(len(want)) {
		t.Fatalf("a body of %d bytes has length %d, and GetBody %t", len(want), r.ContentLength, r.GetBody != nil)
	}
	again, err := r.GetBody()
	if err != nil {
		t.Fatal(err)
	}
	expect.Equal(t, "replay", drain(t, again), want)
}

func TestASmallBodyAllocatesLittleAfterALargeOne(t *testing.T) {
	type params struct {
		Body []string `body:"application/json"`
	}
	plan, err := wire.PlanRequest("/", reflect.TypeFor[params]())
	if err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	for _, size := range []int{4 << 20, 1} {
		body := []string{strings.Repeat("x", size)}
		runtime.ReadMemStats(&before)
		r, err := plan.Encode(&params{body}, wire.Options{})
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || r.ContentLength != int64(size+4) || allocated > uint64(3*size+1<<20) {
			t.Errorf("a body of %d bytes allocated %d; error %v", r.ContentLength, allocated, err)
		}
	}
}

func TestBodyIsSentInItsFormatWithTheDeclaredType(t *testing.T) {
	rows := []map[string]string{{"a": "x\ny"}, {}}
	wantBodies(t, []sentBody{
		{`body:"application/merge-patch+json"`, map[string]int{"target": 72}, "application/merge-patch+json", `{"target":72}`},
		{`body:"application/*+json,required"`, []int{}, "application/json", `[]`},
		{`body:"application/json;odata=verbose,string"`, new(7), "application/json;odata=verbose", `"7"`},
		{`body:"application/json"`, wire.Null[int](), "application/json", `null`},
		{`body:"application/json,nullable"`, []int(nil), "application/json", `null`},
		{`body:"text/plain,text,required,const=%22on%22"`, "", "text/plain", "on"},
		{`body:"text/csv,text,required"`, "a,\"°\"\n", "text/csv", "a,\"°\"\n"},
		{`body:"text/*,text"`, new(""), "text/plain", ""},
		{`body:"text/plain,text,required"`, 7.5, "text/plain", "7.5"},
		{`body:"text/plain,text,required"`, time.Unix(0, 0).UTC(), "text/plain", "1970-01-01T00:00:00Z"},
		{`body:"text/plain; charset=iso-8859-1,text,required"`, "°C", "text/plain; charset=iso-8859-1", "\xb0C"},
		{`body:"*/*,binary"`, strings.NewReader("\x00\xff"), "application/octet-stream", "\x00\xff"},
		{`body:"image/png,binary"`, strings.NewReader("png"), "image/png", "png"},
		{`body:"application/x-ndjson,lines"`, rows, "application/x-ndjson", `{"a":"x\ny"}` + "\n{}\n"},
		{`body:"application/json-seq,lines"`, []int{1, 2}, "application/json-seq", "\x1e1\n\x1e2\n"},
	})
}

func TestUnsetBodyIsLeftOutUnlessRequired(t *testing.T) {
	for format, value := range map[string]any{
		"json": (*rgb)(nil), "json,string": wire.Value{}, "json,x": wire.Nullable[int]{}, "text": (*string)(nil), "xml": wire.Null[rgb](),
		"form": map[string]int(nil), "multipart": (*rgb)(nil), "lines": []int(nil), "binary": (*strings.Reader)(nil),
	} {
		if r := mustEncode(t, "/", tagged{`body:"a/b,` + format + `"`, value}); r.Body != nil || len(r.Header) != 0 {
			t.Errorf("%s: got %+v", format, r)
		}
		_, err := encodeFields("/", tagged{`body:"a/b,required,` + format + `"`, value})
		expect.ErrorSays(t, err, "field A", "required")
	}
}

func TestFirstBodyIsSentUnlessAnotherIsSet(t *testing.T) {
	type params struct {
		Body     rgb       `body:"application/json,required"`
		BodyCSV  io.Reader `body:"text/csv,binary"`
		BodyText *string   `body:"text/plain,text"`
	}
	for want, p := range map[string]*params{
		"application/json": {},
		"text/csv":         {BodyCSV: strings.NewReader("a")},
		"text/plain":       {BodyText: new("")},
	} {
		if r, err := encodeParams("/", p, wire.Options{}); err != nil || r.Header.Get("Content-Type") != want {
			t.Errorf("got %v, %v, want %s", r.Header, err, want)
		}
	}
	_, err := encodeParams("/", &params{BodyCSV: strings.NewReader("a"), BodyText: new("")}, wire.Options{})
	expect.ErrorSays(t, err, "BodyCSV and BodyText")
}

func TestContentTypeParameterNarrowsTheDeclaredType(t *testing.T) {
	r := mustEncode(t, "/", tagged{`header:"content-type"`, new("image/gif")}, tagged{`body:"image/*,binary"`, strings.NewReader("x")})
	expect.Equal(t, "Content-Type", strings.Join(r.Header["Content-Type"], "|"), "image/gif")
}

func TestLaterRequestLeavesAnEarlierOneIntact(t *testing.T) {
	type params struct {
		ID   string `path:"id"`
		Body string `body:"application/json,required"`
	}
	plan, err := wire.PlanRequest("/{id}", reflect.TypeFor[params]())
	if err != nil {
		t.Fatal(err)
	}
	first, err := plan.Encode(&params{"a", "one"}, wire.Options{})
	if _, secondErr := plan.Encode(&params{"b", "two"}, wire.Options{}); err != nil || secondErr != nil {
		t.Fatal(err, secondErr)
	}
	expect.Equal(t, "first request", first.Path+drain(t, first.Body), `/a"one"`)
}

func TestTextOutsideTheDeclaredCharsetIsRefused(t *testing.T) {
	_, err := encodeFields("/", tagged{`body:"text/plain;charset=iso-8859-1,text"`, new("温度")})
	expect.ErrorSays(t, err, "iso-8859-1")
}

const formType = "application/x-www-form-urlencoded"

// The first two are the examples of OpenAPI 3.2's Encoding Object.
func TestFormFollowsItsEncodings(t *testing.T) {
	const form = `body:"` + formType + `,form" `
	wantBodies(t, []sentBody{
		{form, jsonValue(t, `{"id":"f81d","address":{"streetAddress":"123 Example Dr.","zip":"99999+1234"}}`), formType,
			"id=f81d&address=%7B%22streetAddress%22%3A%22123+Example+Dr.%22%2C%22zip%22%3A%2299999%2B1234%22%7D"},
		{form + `encoding:"id,type=application/json"`, map[string]string{"id": "f81d"}, formType, "id=%22f81d%22"},
		{form, jsonValue(t, `{"a b":[1,{"c":2}],"none":null,"empty":[],"s":""}`), formType, "a+b=1&a+b=%7B%22c%22%3A2%7D&s="},
		{form + `encoding:"a,noexplode|b,json|c,explode|d,reserved|e,style=spaceDelimited"`, jsonValue(t, `{"a":[1,2],"b":[1,2],"c":{"x":1},"d":"/&","e":[1,2]}`), formType,
			"a=1,2&b=%5B1%2C2%5D&x=1&d=/%26&e=1%202"},
		{form + `encoding:"items,style=deepObject"`, jsonValue(t, `{"items":[{"price":"p 1","tax":{"rates":["r"]}}]}`), formType,
			"items%5B0%5D%5Bprice%5D=p+1&items%5B0%5D%5Btax%5D%5Brates%5D%5B0%5D=r"},
		{form, map[string]int{}, formType, ""},
		{form, new("a=1&b=2"), formType, "a=1&b=2"},
	})
	_, err := encodeFields("/", tagged{form, []int{1}})
	expect.ErrorSays(t, err, "object")
}

func TestBodyIsInTheCharsetThatItsTypeNames(t *testing.T) {
	value := map[string]string{"unit": "°C"}
	for _, c := range []struct{ tag, mediaType, body string }{
		{"application/x-www-form-urlencoded;charset=ISO-8859-1,form", "application/x-www-form-urlencoded;charset=ISO-8859-1", "unit=%B0C"},
		{"application/json;charset=ISO-8859-1", "application/json; charset=utf-8", `{"unit":"°C"}`},
		{"text/xml;charset=ISO-8859-1,xml,root=r", "text/xml; charset=utf-8", xmlProlog + "<r><unit>°C</unit></r>"},
	} {
		r := mustEncode(t, "/", tagged{`body:"` + c.tag + `"`, value})
		expect.Equal(t, c.tag, r.Header.Get("Content-Type")+" "+drain(t, r.Body), c.mediaType+" "+c.body)
	}
	r := mustEncode(t, "/", tagged{`header:"Content-Type"`, "text/plain; charset=ISO-8859-1"}, tagged{`body:"text/plain,text"`, "°C"})
	expect.Equal(t, "text", drain(t, r.Body), "\xb0C")
	r = mustEncode(t, "/", tagged{multipartBody + `encoding:"unit,type=text/plain;charset=ISO-8859-1"`, value})
	wantParts(t, r, "unit||text/plain;charset=ISO-8859-1|\xb0C")

	_, err := encodeFields("/", tagged{`body:"application/x-www-form-urlencoded;charset=ISO-8859-1,form"`, map[string]string{"unit": "Ω"}})
	expect.ErrorSays(t, err, "cannot be written in ISO-8859-1")
}

func TestODataV4BodyThatQuotesANumberSaysSo(t *testing.T) {
	type item struct {
		Price *wire.Decimal `json:"price,omitzero" wire:"string"`
		Extra wire.Extra    `json:"-" wire:"extra"`
	}
	type params struct {
		Type *string `header:"Content-Type"`
		Body []item  `body:"application/json"`
	}
	priced := []item{{}, {Price: new(wire.Decimal("1.10"))}}
	for _, c := range []struct {
		v4     bool
		params params
		want   string
	}{
		{true, params{Body: priced}, "application/json; IEEE754Compatible=true"},
		{true, params{new("application/json;ieee754compatible=false;a=b"), priced}, "application/json;a=b; IEEE754Compatible=true"},
		{true, params{Body: []item{{}}}, "application/json"},
		{false, params{Body: priced}, "application/json"},
	} {
		r, err := encodeParams("/", &c.params, wire.Options{ODataV4: c.v4})
		if got := r.Header.Get("Content-Type"); err != nil || got != c.want {
			t.Errorf("got %s, %v; want %s", got, err, c.want)
		}
	}
}

const xmlProlog = `<?xml version="1.0" encoding="UTF-8"?>`
