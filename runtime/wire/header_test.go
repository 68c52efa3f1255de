package wire_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/runtime/wire"
)

func TestHeaderValueIsNotPercentEncoded(t *testing.T) {
	wantSpellings(t, []spelling{{"header", "", `W/"a, b" 50% °C`, `W/"a, b" 50% °C`}})
}

func TestUnsendableHeaderOrCookieIsRefusedWithoutBeingShown(t *testing.T) {
	for _, c := range []spelling{
		{"header", "", "secret\r\nX-Admin: 1", "control character"},
		{"header", "", "secret\x00", "control character"},
		{"header", "", []string{"secret,"}, "separator"},
		{"header", "", wire.Decimal("secret"), "not valid"},
		{"cookie", "", wire.Decimal("secret"), "not valid"},
		{"cookie", "style=cookie", "secret; admin=1", "cannot be sent"},
		{"cookie", "style=cookie", "secret\n", "control character"},
		{"cookie", "style=cookie", map[string]string{"a;b": "secret"}, "cannot be sent"},
	} {
		_, err := spell(c.at, c.options, c.value)
		if wantFailure(t, err, "field A", c.want); err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("the error shows the value: %v", err)
		}
	}
}

func TestHeaderWithAnImpossibleNameFailsOnlyWhenSet(t *testing.T) {
	mustEncode(t, "/", tagged{`header:"API Key"`, (*string)(nil)})
	_, err := encodeFields("/", tagged{`header:"API Key"`, new("k")})
	wantFailure(t, err, "name")
}

func TestCookiesShareOneHeader(t *testing.T) {
	r := mustEncode(t, "/", tagged{`cookie:"a"`, new("x;\r\ny")}, tagged{`cookie:"b:c"`, new(2)}, tagged{`header:"cookie"`, new("z=0")})
	wantText(t, "Cookie", strings.Join(r.Header["Cookie"], "|"), "z=0; a=x%3B%0D%0Ay; b:c=2")
}

func TestOnlyTheDateHeadersOfHTTPTakeAnHTTPDate(t *testing.T) {
	when := time.Date(1994, 11, 6, 9, 49, 37, 0, time.FixedZone("", 3600))
	r := mustEncode(t, "/", tagged{`header:"if-modified-since"`, &when}, tagged{`header:"X-Since"`, &when})
	wantText(t, "If-Modified-Since", r.Header.Get("If-Modified-Since"), "Sun, 06 Nov 1994 08:49:37 GMT")
	wantText(t, "X-Since", r.Header.Get("X-Since"), "1994-11-06T09:49:37+01:00")
}

func TestIdempotencyKeyIsMadeUpOnlyWhenUnset(t *testing.T) {
	const tag = `header:"Idempotency-Key,idempotency"`
	uuid := regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)
	seen := map[string]bool{}
	for _, unset := range []any{(*string)(nil), "", new("")} {
		r := mustEncode(t, "/", tagged{tag, unset})
		key := r.Header.Get("Idempotency-Key")
		if !r.Keyed || !uuid.MatchString(key) || seen[key] {
			t.Errorf("got key %q, Keyed %t", key, r.Keyed)
		}
		seen[key] = true
	}
	if r := mustEncode(t, "/", tagged{tag, new("mine")}); !r.Keyed || r.Header.Get("Idempotency-Key") != "mine" {
		t.Errorf("got %+v", r)
	}
}

func TestResponseHeadersAreReadByTheirTypes(t *testing.T) {
	var got struct {
		Absent   *int64      `header:"X-Absent"`
		Count    int64       `header:"x-count,required"`
		Cached   *bool       `header:"X-Cached"`
		Modified *time.Time  `header:"Last-Modified"`
		Seen     *time.Time  `header:"X-Seen"`
		Times    []time.Time `header:"X-Times"`
		Lines    []int64     `header:"X-Lines"`
		Piped    []string    `header:"X-Piped,style=pipeDelimited"`
		Links    []string    `header:"Link"`
		Cookies  []string    `header:"Set-Cookie"`
		Vary     string      `header:"Vary"`
		Plain    *rgb        `header:"X-Plain"`
		Exploded *rgb        `header:"X-Exploded,explode"`
		JSON     *rgb        `header:"X-Json,json"`
	}
	err := wire.Options{}.DecodeHeaders(http.Header{
		"X-Count":       {"9007199254740993", "9007199254740993"},
		"X-Cached":      {"True"},
		"Last-Modified": {"Sun, 06 Nov 1994 08:49:37 GMT"},
		"X-Seen":        {"2024-03-01T08:00:00Z"},
		"X-Times":       {"Sunday, 06-Nov-94 08:49:37 GMT, 2024-03-01T08:00:00Z"},
		"X-Lines":       {"1, 2,,", "3"},
		"X-Piped":       {"a,b|c"},
		"Link":          {`</a,b>; title="x, \"y", </c>`},
		"Set-Cookie":    {"a=1; Expires=Sun, 06 Nov 1994 08:49:37 GMT", "b=2"},
		"Vary":          {"Accept", "Origin"},
		"X-Plain":       {"R,100,G,200,B,150"},
		"X-Exploded":    {"R=1,G=2,B=3"},
		"X-Json":        {`{"R":4,"G":5,"B":6}`},
	}, &got)
	if err != nil {
		t.Fatal(err)
	}
	if got.Absent != nil {
		t.Errorf("an absent header gives %d", *got.Absent)
	}
	wantModel(t, "scalars", []any{got.Count, got.Cached, got.Vary}, `[9007199254740993,true,"Accept, Origin"]`)
	wantModel(t, "times", []any{got.Modified, got.Seen}, `["1994-11-06T08:49:37Z","2024-03-01T08:00:00Z"]`)
	wantModel(t, "list of times", got.Times, `["1994-11-06T08:49:37Z","2024-03-01T08:00:00Z"]`)
	wantModel(t, "lists", []any{got.Lines, got.Piped}, `[[1,2,3],["a,b","c"]]`)
	wantText(t, "Link", strings.Join(got.Links, "|"), `</a,b>; title="x, \"y"|</c>`)
	wantText(t, "Set-Cookie", strings.Join(got.Cookies, "|"), "a=1; Expires=Sun, 06 Nov 1994 08:49:37 GMT|b=2")
	wantModel(t, "objects", []*rgb{got.Plain, got.Exploded, got.JSON}, `[{"R":100,"G":200,"B":150},{"R":1,"G":2,"B":3},{"R":4,"G":5,"B":6}]`)
}

func TestBadResponseHeaderIsNamedButNotShown(t *testing.T) {
	var got struct {
		Count   *int64     `header:"X-Count"`
		Missing string     `header:"X-Missing,required"`
		Odd     *rgb       `header:"X-Odd"`
		Local   *time.Time `header:"X-Local"`
		Fine    string     `header:"X-Fine"`
	}
	err := wire.Options{}.DecodeHeaders(http.Header{"X-Count": {"secret"}, "X-Odd": {"R,1,secret"}, "X-Local": {"2024-03-01T08:00:00"}, "X-Fine": {"ok"}}, &got)
	wantFailure(t, err, "X-Count cannot be read as int64", "X-Missing is required", "X-Odd", "TimeZone")
	if err == nil || strings.Contains(err.Error(), "secret") || got.Count != nil || got.Fine != "ok" {
		t.Errorf("got %+v, %v", got, err)
	}
}
