package resilience_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

func redirect(status int, location string) reply {
	return reply{status: status, header: []string{"Location", location}}
}

func (f *fake) trail() string {
	var lines []string
	for _, a := range f.seen() {
		lines = append(lines, strings.TrimSpace(a.Method+" "+a.URL.Path+" "+a.body))
	}
	return strings.Join(lines, ", ")
}

func TestRedirectNeverLosesOrDoublesAWrite(t *testing.T) {
	for _, c := range []struct {
		replies []reply
		trail   string
		status  int
		errs    []error
	}{
		{[]reply{redirect(307, "/b")}, "POST /a order, POST /b order", 200, nil},
		{[]reply{redirect(308, "b")}, "POST /a order, POST /b order", 200, nil},
		{[]reply{redirect(303, "/b")}, "POST /a order, GET /b", 200, nil},
		{[]reply{redirect(303, "/b"), {status: 500}}, "POST /a order, GET /b, GET /b", 200, nil},
		{[]reply{redirect(303, "/b"), {status: 501}}, "POST /a order, GET /b", 501, []error{resilience.ErrOutcomeUnknown}},
		{[]reply{redirect(301, "/b")}, "POST /a order", 301, []error{resilience.ErrRedirect}},
		{[]reply{redirect(302, "/b")}, "POST /a order", 302, []error{resilience.ErrRedirect, resilience.ErrOutcomeUnknown}},
	} {
		bubble(t, c.trail, func(t *testing.T) {
			f := newFake(t, ``, script(c.replies...))
			wantEnd(t, do(t.Context(), f.Transport, "POST", fakeURL+"/a", strings.NewReader("order"), resilience.Call{}), c.status, c.errs...)
			expect.Equal(t, "requests", f.trail(), c.trail)
		})
	}
}

func TestBodyThatCanBeReadOnceIsNotRedirected(t *testing.T) {
	f := newFake(t, ``, script(redirect(307, "/b")))
	wantEnd(t, do(t.Context(), f.Transport, "PUT", fakeURL, io.MultiReader(strings.NewReader("file")), resilience.Call{}), 307, resilience.ErrRedirect)
	f.wantSeen(1)
}

func TestRedirectStaysOnTheSameSchemeHostAndPort(t *testing.T) {
	for location, followed := range map[string]bool{
		"/b": true, "http://SOURCE.test:80/b": true,
		"https://source.test/b": false, "http://source.test:81/b": false, "http://sub.source.test/b": false,
		"//other.test/b": false, "http://source.test@other.test/": false, "file:///b": false, "http://[": false,
	} {
		f := newFake(t, ``, script(redirect(302, location)))
		if e := f.get(); followed {
			wantEnd(t, e, 200)
			expect.Equal(t, "attempts", e.Attempts, 1)
		} else {
			wantEnd(t, e, 302, resilience.ErrRedirect)
			f.wantSeen(1)
		}
	}
}

func TestRedirectLoopEnds(t *testing.T) {
	f := newFake(t, ``, always(redirect(302, "/")))
	expect.ErrorSays(t, f.get().err, "MaxRedirects")
	f.wantSeen(11)
}

func TestAllowedOriginGetsOnlyPublicHeaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, `"AllowedOrigins":["https://Files.test/"]`,
			script(redirect(302, "/b"), redirect(302, "https://me:pw@files.test/c"), reply{status: 500}))
		req, _ := http.NewRequest(http.MethodGet, "http://user:password@source.test/a?key=secret", nil)
		req.Header = http.Header{"Accept": {"text/csv"}, "Cookie": {"a=b"}, "X-Api-Key": {"k"}, "x-odd": {"k"}}
		before := req.Clone(req.Context())
		result, err := f.Do(req, resilience.Call{})
		wantEnd(t, end{result, err}, 200)

		var names []string
		for _, a := range f.seen() {
			names = append(names, fmt.Sprint(a.URL, slices.Sorted(maps.Keys(a.Header))))
		}
		equalSlices(t, "requests", names,
			"http://source.test/a?key=secret [Accept Authorization Cookie X-Api-Key x-odd]",
			"http://source.test/b [Accept Authorization Cookie X-Api-Key x-odd]",
			"https://files.test/c [Accept]", "https://files.test/c [Accept]")
		expect.Equal(t, "the caller's request is unchanged", reflect.DeepEqual(req, before), true)
	})
}

func TestHTTPClientIsNotLeftARedirectToFollow(t *testing.T) {
	f := newFake(t, ``, script(redirect(302, "http://other.test/")))
	response, err := (&http.Client{Transport: f}).Get(fakeURL)
	if err == nil {
		response.Body.Close()
	}
	expect.ErrorSays(t, err, "302 Found", "http://other.test:80", "AllowedOrigins")
	f.wantSeen(1)
}
