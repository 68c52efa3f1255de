package httpenc_test

import (
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // Windows has no IANA time zone database

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/wire"
)

var tenInJuly = time.Date(2026, 7, 1, 10, 0, 0, 0, time.UTC)

func TestTimesAreSentInTheConnectionsTimeZone(t *testing.T) {
	type times = map[string][]time.Time
	type params struct {
		Path      time.Time   `path:"at"`
		Query     times       `query:"q,style=deepObject"`
		Header    time.Time   `header:"X-At"`
		Since     time.Time   `header:"If-Modified-Since"`
		Cookie    *time.Time  `cookie:"at"`
		JSON      times       `body:"application/json"`
		Form      times       `body:"application/x-www-form-urlencoded,form"`
		XML       times       `body:"application/xml,xml"`
		Multipart times       `body:"multipart/form-data,multipart"`
		Lines     []time.Time `body:"application/x-ndjson,lines"`
	}
	nested := times{"at": {tenInJuly}}
	for _, p := range []params{{JSON: nested}, {Form: nested}, {XML: nested}, {Multipart: nested}, {Lines: nested["at"]}} {
		p.Path, p.Query, p.Header, p.Since, p.Cookie = tenInJuly, nested, tenInJuly, tenInJuly, &tenInJuly
		r, err := encodeParams("/{at}", &p, wire.Options{Location: zoneNamed(t, "Europe/Oslo")})
		if err != nil {
			t.Fatal(err)
		}
		for _, sent := range []string{r.Path, r.Query, r.Header.Get("X-At"), r.Header.Get("Cookie"), drain(t, r.Body)} {
			if text, _ := url.PathUnescape(sent); !strings.Contains(text, "2026-07-01T12:00:00+02:00") {
				t.Errorf("sent %s", text)
			}
		}
		expect.Equal(t, "HTTP date", r.Header.Get("If-Modified-Since"), "Wed, 01 Jul 2026 10:00:00 GMT")
	}
}

func TestDateTimeKeyIsLocalTimeUnlessTheServiceSentItInUTC(t *testing.T) {
	type params struct {
		At time.Time `path:"At,quoted"`
	}
	o := wire.Options{Location: zoneNamed(t, "Europe/Oslo"), ODataDates: true}
	var received time.Time
	if err := o.Unmarshal(fmt.Appendf(nil, `"/Date(%d)/"`, tenInJuly.UnixMilli()), &received); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		at   time.Time
		want string
	}{
		{tenInJuly, "'2026-07-01T12%3A00%3A00'"},
		{received, "'2026-07-01T10%3A00%3A00'"},
		{time.Date(2026, 10, 25, 0, 30, 0, 0, time.UTC), "a clock change repeats it"},
	} {
		r, err := encodeParams("/Rates(datetime'{At}')", &params{c.at}, o)
		if got := fmt.Sprint(r.Path, err); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	expect.Equal(t, "literal", wire.ODataDateTimeIn(tenInJuly, o.Location), "datetime'2026-07-01T12:00:00'")
}

var oneInOslo = time.Date(2024, 1, 1, 1, 0, 0, 0, time.FixedZone("", 3600))

func TestDateTimeKeyHasNoOffset(t *testing.T) {
	type params struct {
		At time.Time `path:"At,quoted"`
	}
	plan, err := wire.PlanRequest("/Rates(At=datetime'{At}')", reflect.TypeFor[params]())
	if err != nil {
		t.Fatal(err)
	}
	got, err := plan.Encode(&params{oneInOslo}, wire.Options{})
	if want := "/Rates(At=datetime'2024-01-01T00:00:00')"; err != nil || strings.ReplaceAll(got.Path, "%3A", ":") != want {
		t.Errorf("got %s, %v; want %s", got.Path, err, want)
	}
}

func zoneNamed(t *testing.T, name string) *time.Location {
	t.Helper()
	loc, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return loc
}
