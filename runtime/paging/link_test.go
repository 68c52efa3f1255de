package paging_test

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/source"
)

const first = "/api/logs('a')/items"

var byLink = paging.Rule{Style: paging.Link, Next: []string{"next"}}

func TestLinksAreFollowedAsServersWriteThem(t *testing.T) {
	o := paged(t, byLink, script(
		`{"items":[{"n":1}],"next":"https://PLANT.test:443/api/more?$filter=Status eq 'Ä#' and Load eq 5%"}`,
		`{"items":[],"next":"logs('a')/items?$skiptoken=2"}`,
		`{"next":"logs('a')/items?$skiptoken=3"}`,
		`{"items":[{"n":2}],"next":"?page=4"}`,
		`{"items":[{"n":3}],"next":null}`,
	))
	o.expectItems("", 1, 2, 3)
	o.expectURLs(first, "/api/more?$filter=Status%20eq%20'%C3%84%23'%20and%20Load%20eq%205%25", first+"?$skiptoken=2",
		first+"?$skiptoken=3", first+"?page=4")
}

func TestBrokenChainOfLinksIsAnError(t *testing.T) {
	const one = `{"items":[{"n":1}],"next":"?p=2"}`
	paged(t, byLink, script(one)).expectItems("418", 1)
	paged(t, byLink, script(one, `{"items":[{"n":2}],"next":"?p=3"}`, `{"items":[{"n":3}],"next":"?p=2"}`)).expectItems("loop", 1, 2, 3)
	paged(t, byLink, script(`{"items":[{"n":1}],"next":"items"}`)).expectItems("loop", 1)
	paged(t, byLink, script(`{"items":[{"n":1}],"next":"ftp://plant.test/api"}`)).expectItems("not an http or https URL", 1)
	paged(t, byLink, script(one, `{"error":"session expired"}`)).expectItems("session expired", 1)
	paged(t, byLink, script(one, `{}`)).expectItems("the page has no items", 1)
	paged(t, byLink, script(one, `{"items":[{"n":2}],"errors":["shard 2 timed out"]}`)).expectItems("shard 2 timed out", 1, 2)
	paged(t, byLink, script(`{"message":"try later"}`)).expectItems("the page has no items")
	paged(t, byLink, script(`{}`)).expectItems("")
	paged(t, byOData, script(`{"items":[{"n":1}],"__next":"?p=2"}`, `{}`)).expectItems("the page has no items", 1)
	paged(t, byOData, script(`{"items":[{"n":1}],"__next":2}`)).expectItems("not the link", 1)
	paged(t, byOData, script(`{"items":[{"n":1}],"@odata.count":500}`)).expectItems("counts 500, but the page names no next one after 1", 1)
	paged(t, byOData, script(`{"items":[{"n":1}],"nextLink":"?p=2","@odata.count":2}`,
		`{"items":[{"n":2}],"@odata.count":3}`)).expectItems("", 1, 2)
}

var byOData = paging.Rule{Style: paging.OData, Next: []string{"__next"}, Limit: []string{"Limit"}}

func TestLinkMayBeAnObjectOrOneOfAList(t *testing.T) {
	rule := paging.Rule{Style: paging.Link, Next: []string{"links"}}
	o := paged(t, rule, script(
		`{"items":[{"n":1}],"links":{"href":"?p=a"}}`,
		`{"items":[{"n":2}],"links":[{"relation":"self","url":"?p=a"},{"relation":"next","url":"?p=b"}]}`,
		`{"items":[{"n":3}],"links":[{"rel":"prev","href":"?p=a"}]}`,
	))
	o.expectItems("", 1, 2, 3)
	o.expectURLs(first, first+"?p=a", first+"?p=b")
}

func TestLinkToAnInternalOriginIsFollowedOnTheBaseURL(t *testing.T) {
	for link, want := range map[string]string{
		"http://10.0.0.7:8080" + first + "?p=2":      first + "?p=2",
		"http://inner/logs('a')/items?p=2":           first + "?p=2",
		"http://inner/v1/internal/items?p=2":         first + "?p=2",
		"http://plant.test/api/scroll/2":             "/api/scroll/2",
		"https://inner/scroll/a%2Fb":                 "/api/scroll/a%2Fb",
		"https://inner/api/logs('b')/items?cursor=2": "/api/logs('b')/items?cursor=2",
	} {
		o := paged(t, byLink, script(`{"items":[{"n":1}],"next":"`+link+`"}`, `{"items":[{"n":2}]}`))
		o.expectItems("", 1, 2)
		o.expectURLs(first, want)
	}
}

func TestNumberedLinksAllowForNewItemsAndRefuseAShrinkingList(t *testing.T) {
	const one = `{"items":[{"n":1},{"n":2}],"totalCount":4,"next":"?page=2"}`
	paged(t, byLink, script(one, `{"items":[{"n":2},{"n":3}],"totalCount":5,"next":"?page=3"}`,
		`{"items":[{"n":4}],"totalCount":5}`)).expectItems("", 1, 2, 3, 4)
	paged(t, byLink, script(one, `{"items":[{"n":4}],"totalCount":3}`)).expectItems("has shrunk from 4 to 3", 1, 2)
}

func TestODataLinkStartsAtTheContextURL(t *testing.T) {
	o := paged(t, byOData, script(`{"@odata.context":"https://plant.test/api/$metadata#Steps","items":[{"n":1}],"@odata.nextLink":"Steps?$skiptoken=1"}`, `{"items":[{"n":2}]}`))
	o.expectItems("", 1, 2)
	o.expectURLs(first, "/api/Steps?$skiptoken=1")
}

func TestDeltaLinkIsFollowedFromAStoredPosition(t *testing.T) {
	o := paged(t, byOData, script(
		`{"items":[{"n":1}],"@odata.deltaLink":"?$deltatoken=1"}`,
		`{"items":[{"n":2}],"@odata.nextLink":"?$skiptoken=2"}`, `{"items":[],"@odata.deltaLink":"?$deltatoken=2"}`,
	))
	stored := o.lastPosition()
	if got, err := o.all(source.ResumeAt(stored)); err != nil || stored.Final() || !slices.Equal(got, []int{2}) {
		t.Errorf("got %v, %v", got, err)
	}
	o.expectURLs(first, first+"?$deltatoken=1", first+"?$skiptoken=2")
}

func TestODataTopIsReachedThoughTheServiceCapsItsPageWithoutALink(t *testing.T) {
	rule := byOData
	rule.Fallback, rule.FallbackParam = paging.Offset, []string{"At"}
	for top, want := range map[int64]int{25: 25, 7: 7, 100: 40} {
		o := paged(t, rule, (&fakeServer{style: "offset", list: numbers(0, 40), cap: 10}).serve)
		o.params = &params{Limit: &top}
		o.expectItems("", numbers(0, want)...)
	}
	// If the service does not support $skip, a page without a link is the last.
	paged(t, rule, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("at") {
			w.WriteHeader(http.StatusNotImplemented)
			return
		}
		writeItems(w, []item{{N: 1}, {N: 2}})
	}).expectItems("", 1, 2)
}

func TestNestedCollectionThatWasCutShortIsAnError(t *testing.T) {
	for body, cut := range map[string]bool{
		`{"items":[{"n":1,"Steps":[],"Steps@odata.nextLink":"Steps?$skip=20"}]}`:               true,
		`{"items":[{"n":1,"Steps":{"results":[],"__next":"Steps?$skip=20"}}]}`:                 true,
		`{"items":[{"n":1,"note":"Steps@odata.nextLink\": \"x","Steps@odata.nextLink":null}]}`: false,
	} {
		if _, err := paged(t, byOData, script(body)).all(); errors.Is(err, source.ErrPartial) != cut || (err != nil) != cut {
			t.Errorf("%s gave %v", body, err)
		}
	}
}

func TestLinkHeaderIsReadByRFC8288(t *testing.T) {
	for header, want := range map[string]string{
		`</p2>; rel="next"`:                                                "/p2",
		`</p0>;rel=prev,</p2?a=1,2;b>;rel=next`:                            "/p2?a=1,2;b",
		`</x>; title="a, \"b\"; rel=next"; rel=up, </p2>; REL="last NEXT"`: "/p2",
		`</p1>; rel="first"; rel="next"`:                                   "",
		`</p2>; rel="next-archive"`:                                        "",
		`/p2; rel=next`:                                                    "error",
		`</p2>; rel="next`:                                                 "error",
	} {
		o := paged(t, paging.Rule{Style: paging.LinkHeader}, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == first {
				w.Header().Set("Link", header)
			}
			writeItems(w, []item{{N: 1}})
		})
		switch want {
		case "error":
			o.expectItems("Link header cannot be read", 1)
		case "":
			o.expectItems("", 1)
		default:
			o.expectItems("", 1, 1)
			o.expectURLs(first, want)
		}
	}
}

func FuzzLinkHeader(f *testing.F) {
	f.Add(`</x>; title="a, \"b\""; rel=up, <//other.test/p2>; rel="next"`)
	f.Fuzz(func(t *testing.T, header string) {
		o := paged(t, paging.Rule{Style: paging.LinkHeader}, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Scheme != "https" || r.URL.Host != "plant.test" {
				t.Errorf("a request went to %s", r.URL)
			}
			if r.URL.Path == first {
				w.Header().Set("Link", header)
			}
			writeItems(w, []item{{N: 1}})
		})
		if got, _ := o.all(); len(got) == 0 {
			t.Error("the first page was lost")
		}
	})
}

func TestCredentialsReachNeitherPositionsNorOtherOrigins(t *testing.T) {
	cfg := source.Config{BaseURL: "https://plant.test/api?client=100"}
	cfg.AllowedOrigins = []string{"https://files.test"}
	o := pagedOn(t, cfg, byLink, script(
		`{"items":[{"n":1}],"next":"https://me:secret@plant.test/p2?key=secret&client=100&p=2"}`,
		`{"items":[{"n":2}],"next":"https://files.test/p3?key=secret&p=3"}`,
		`{"items":[{"n":3}]}`,
	), source.WithAuth(auth.QueryKey("key", "secret")), source.WithAuth(auth.Bearer("secret")), source.WithHeader("X-Own", "secret"))
	for p, err := range source.Pages[item](t.Context(), o.conn, &o.op, nil, nil) {
		stored, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(string(p.Next), "2."))
		if err != nil || len(stored) == 0 || strings.Contains(string(stored), "secret") {
			t.Errorf("the position is %s, %v", stored, err)
		}
	}
	o.expectURLs(first+"?client=100&key=secret", "/p2?client=100&p=2&key=secret", "https://files.test/p3?p=3")
	if own, other := o.requests[1].Header, o.requests[2].Header; own.Get("Authorization") == "" ||
		other.Get("Authorization")+other.Get("X-Own") != "" {
		t.Errorf("the source got %v, and the other origin %v", own, other)
	}
}

func TestPositionIsCheckedBeforeItIsUsed(t *testing.T) {
	encode := func(text string) paging.Position {
		return paging.Position("1." + base64.RawURLEncoding.EncodeToString([]byte(text)))
	}
	for position, want := range map[paging.Position]string{
		"3.e30":                                 "later version",
		"1.e":                                   "damaged",
		encode(`{"op":"Other","style":"link"}`): `belongs to "Other"`,
		encode(`{"op":"List","style":"link","link":"https://other.test"}`): "another origin",
	} {
		o := paged(t, byLink, script())
		if _, err := o.all(source.ResumeAt(position)); err == nil || !strings.Contains(err.Error(), want) || o.requests != nil {
			t.Errorf("got %v after %d requests, want %q", err, len(o.requests), want)
		}
	}
}

func TestMalformedSiblingFieldDoesNotHideTheNextPage(t *testing.T) {
	rule := paging.Rule{Style: paging.Link, Next: []string{"meta", "next"}}
	paged(t, rule, script(`{"items":[{"n":1}],"meta":{"t":1,"t":2,"\ud800":3,"next":"?at=1"}}`,
		`{"items":[{"n":2}]}`)).expectItems("", 1, 2)
}

func TestFullFirstPageWithoutALinkIsRetriedWithALargerLimit(t *testing.T) {
	list := func(size, largest int) *operation {
		rule := paging.Rule{Style: paging.Link, Next: []string{"next"}, Limit: []string{"Limit"}, DefaultLimit: 10}
		return paged(t, rule, func(w http.ResponseWriter, r *http.Request) {
			limit, _ := strconv.Atoi(cmp.Or(r.URL.Query().Get("limit"), "10"))
			if limit > largest {
				http.Error(w, "the limit is too large", http.StatusBadRequest)
				return
			}
			var items []item
			for n := range min(size, limit) {
				items = append(items, item{N: n})
			}
			writeItems(w, items)
		})
	}
	o := list(25, 100)
	o.expectItems("", numbers(0, 25)...)
	o.expectURLs(first, first+"?limit=20", first+"?limit=40")
	list(10, 100).expectItems("", numbers(0, 10)...)
	list(10, 10).expectItems("", numbers(0, 10)...)
	list(25, 30).expectItems("no next page after 20 items")

	o = list(9, 100)
	o.expectItems("", numbers(0, 9)...)
	o.expectURLs(first)
}
