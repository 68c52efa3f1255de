package httpdec_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/wire"
)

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
	expect.Equal(t, "Link", strings.Join(got.Links, "|"), `</a,b>; title="x, \"y"|</c>`)
	expect.Equal(t, "Set-Cookie", strings.Join(got.Cookies, "|"), "a=1; Expires=Sun, 06 Nov 1994 08:49:37 GMT|b=2")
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
	expect.ErrorSays(t, err, "X-Count cannot be read as int64", "X-Missing is required", "X-Odd", "TimeZone")
	if err == nil || strings.Contains(err.Error(), "secret") || got.Count != nil || got.Fine != "ok" {
		t.Errorf("got %+v, %v", got, err)
	}
}
