package httpenc_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/wire"
)

func TestHeaderValueIsNotPercentEncoded(t *testing.T) {
	wantSerialized(t, []serialization{{"header", "", `W/"a, b" 50% °C`, `W/"a, b" 50% °C`}})
}

func TestInvalidHeaderOrCookieIsRefusedWithoutBeingShown(t *testing.T) {
	for _, c := range []serialization{
		{"header", "", "secret\r\nX-Admin: 1", "control character"},
		{"header", "", "secret\x00", "control character"},
		{"header", "", []string{"secret,"}, "separator"},
		{"header", "", wire.Decimal("secret"), "not valid"},
		{"cookie", "", wire.Decimal("secret"), "not valid"},
		{"cookie", "style=cookie", "secret; admin=1", "cannot be sent"},
		{"cookie", "style=cookie", "secret\n", "control character"},
		{"cookie", "style=cookie", map[string]string{"a;b": "secret"}, "cannot be sent"},
	} {
		_, err := serialize(c.at, c.options, c.value)
		if expect.ErrorSays(t, err, "field A", c.want); err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("the error shows the value: %v", err)
		}
	}
}

func TestHeaderWithAnImpossibleNameFailsOnlyWhenSet(t *testing.T) {
	mustEncode(t, "/", tagged{`header:"API Key"`, (*string)(nil)})
	_, err := encodeFields("/", tagged{`header:"API Key"`, new("k")})
	expect.ErrorSays(t, err, "name")
}

func TestCookiesShareOneHeader(t *testing.T) {
	r := mustEncode(t, "/", tagged{`cookie:"a"`, new("x;\r\ny")}, tagged{`cookie:"b:c"`, new(2)}, tagged{`header:"cookie"`, new("z=0")})
	expect.Equal(t, "Cookie", strings.Join(r.Header["Cookie"], "|"), "z=0; a=x%3B%0D%0Ay; b:c=2")
}

func TestOnlyTheDateHeadersOfHTTPTakeAnHTTPDate(t *testing.T) {
	when := time.Date(1994, 11, 6, 9, 49, 37, 0, time.FixedZone("", 3600))
	r := mustEncode(t, "/", tagged{`header:"if-modified-since"`, &when}, tagged{`header:"X-Since"`, &when})
	expect.Equal(t, "If-Modified-Since", r.Header.Get("If-Modified-Since"), "Sun, 06 Nov 1994 08:49:37 GMT")
	expect.Equal(t, "X-Since", r.Header.Get("X-Since"), "1994-11-06T09:49:37+01:00")
}

func TestIdempotencyKeyIsGeneratedOnlyWhenUnset(t *testing.T) {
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
