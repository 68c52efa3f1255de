package sourcetest_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/sourcetest"
	"github.com/sturdy/sturdy/runtime/wire"
)

type searchParams struct {
	At    *int64  `query:"at"`
	Token *string `query:"token"`
	After *string `query:"after"`
}

type bodyParams struct {
	Body map[string]string `body:"application/json,json,required"`
}

var (
	anyJSON  = []source.Response{{Status: "200", Media: "application/json"}}
	getRow   = &source.Op[*searchParams, *row]{Name: "GetRow", Method: "GET", Path: "/row", Responses: anyJSON}
	getOther = &source.Op[*searchParams, *row]{Name: "GetOther", Method: "GET", Path: "/other", Responses: anyJSON}
	findRow  = &source.Op[*bodyParams, *row]{Name: "FindRow", Method: "POST", Path: "/search", Responses: anyJSON}
	getFile  = &source.Op[*searchParams, io.ReadCloser]{Name: "GetFile", Method: "GET", Path: "/file",
		Responses: []source.Response{{Status: "200", Media: "application/octet-stream", Format: wire.FormatBinary}}}
)

func listRows(rule paging.Rule) *source.Op[*searchParams, *rowPage] {
	rule.Items = []string{"rows"}
	return &source.Op[*searchParams, *rowPage]{Name: "List", Method: "GET", Path: "/rows", Paging: &rule, Responses: anyJSON}
}

func connectTo(t testing.TB, cfg source.Config, opts ...source.Option) *source.Conn {
	t.Helper()
	cfg.BackoffBaseMs, cfg.BackoffMaxMs = new(0), new(0)
	conn, err := source.Connect(&source.API{Name: "plant"}, cfg, opts)
	expect.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

// rowOf returns the number in the response to a call, or the call's error.
func rowOf[P any](t testing.TB, conn *source.Conn, op *source.Op[P, *row], params P) string {
	r, err := source.Call(t.Context(), conn, op, params, nil)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(r.N)
}

// entry returns an entry as a browser writes it. more holds further fields of the request.
func entry(method, address string, status int, body string, more ...string) string {
	return fmt.Sprintf(`{"request": {%s}, "response": {"status": %d, "content": {"mimeType": "application/json", "text": %q}}}`,
		strings.Join(append(more, fmt.Sprintf(`"method": %q, "url": "https://plant.test%s"`, method, address)), ","), status, body)
}

func harFile(t testing.TB, entries ...string) string {
	path := filepath.Join(t.TempDir(), "traffic.har")
	expect.NoError(t, os.WriteFile(path, []byte(`{"log": {"entries": [`+strings.Join(entries, ",")+`]}}`), 0o600))
	return path
}

// servePages serves 40 rows, three to a page, with everything that any style of paging needs.
func servePages(w http.ResponseWriter, r *http.Request) {
	const total = 40
	at, _ := strconv.Atoi(r.FormValue("at") + strings.TrimPrefix(r.FormValue("token")+r.FormValue("after"), "cursor-at-"))
	if strings.Contains(r.URL.Path, "numbered") {
		at *= 3
	}
	rows := []map[string]int{}
	for n := at; n < min(at+3, total); n++ {
		rows = append(rows, map[string]int{"n": n})
	}
	page := map[string]any{"kind": "", "rows": rows, "size": total}
	if at+3 < total {
		cursor := fmt.Sprint("cursor-at-", at+3)
		link := "http://" + r.Host + r.URL.Path + "?sap-client=100&api_key=" + r.FormValue("api_key") + "&token=" + cursor
		switch filepath.Base(filepath.Dir(r.URL.Path)) {
		case "link":
			page["link"] = link
		case "link-header":
			w.Header().Set("Link", "<"+link+`>; rel="next"`)
		case "header":
			w.Header().Set("X-Position", cursor)
		default:
			page[filepath.Base(filepath.Dir(r.URL.Path))] = cursor
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(page)
}

func TestRecordedListReplaysInEveryStyleOnAnotherHostAndBasePath(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(servePages))
	defer server.Close()
	path := func(name string) []string { return []string{name} }
	for _, c := range []struct {
		base string
		rule paging.Rule
	}{
		{"link", paging.Rule{Style: paging.Link, Next: path("link")}},
		{"link-header", paging.Rule{Style: paging.LinkHeader}},
		{"header", paging.Rule{Style: paging.Cursor, Param: path("After"), NextHeader: "X-Position"}},
		{"nextPageToken", paging.Rule{Style: paging.Cursor, Param: path("After"), Next: path("nextPageToken")}},
		// The cursor is hidden in the request, in the response, or in both.
		{"position", paging.Rule{Style: paging.Cursor, Param: path("Token"), Next: path("position")}},
		{"token", paging.Rule{Style: paging.Cursor, Param: path("After"), Next: path("token")}},
		{"token", paging.Rule{Style: paging.Cursor, Param: path("Token"), Next: path("token")}},
		{"offset", paging.Rule{Style: paging.Offset, Param: path("At"), Total: path("size")}},
		{"offset", paging.Rule{Style: paging.Offset, Param: path("At")}},
		{"numbered", paging.Rule{Style: paging.PageNumber, Param: path("At")}},
	} {
		t.Run(c.base, func(t *testing.T) {
			readAll := func(t *testing.T, conn *source.Conn) {
				rows, err := collect(source.All[row](t.Context(), conn, listRows(c.rule), nil, nil))
				if err != nil || len(rows) != 40 || rows[39].N != 39 {
					t.Errorf("got %d rows and %v", len(rows), err)
				}
				expect.NoError(t, conn.Close())
			}
			recording := source.Config{BaseURL: server.URL + "/api/" + c.base + "?sap-client=100"}
			// The replay reads further ahead than the recording did.
			recording.Record.File, recording.MaxConcurrentRequests = filepath.Join(t.TempDir(), "traffic.har"), new(2)
			readAll(t, connectTo(t, recording, source.WithAuth(auth.QueryKey("api_key", "the-real-key"))))

			inMemoryAndOnLoopback(t, func(t *testing.T, fake *sourcetest.Fake) {
				cfg := fake.Replay(recording.Record.File).Config()
				cfg.MaxConcurrentRequests = new(8)
				readAll(t, connectTo(t, cfg, fake.Option()))
			})
			fake := sourcetest.New(t).Replay(recording.Record.File)
			readAll(t, connectTo(t, source.Config{BaseURL: "http://other.test/v2?sap-client=200"}, fake.Option(), source.WithAuth(auth.QueryKey("api_key", "test"))))
		})
	}
}

func TestUnrecordedPageThatWasReadAheadFailsTheTestIfItIsNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := sourcetest.New(nil).Replay(harFile(t,
			entry("GET", "/rows", 200, `{"kind": "", "rows": [{"n": 0}], "next": "a"}`),
			entry("GET", "/rows?after=a", 200, `{"kind": "", "rows": [{"n": 1}], "next": "b"}`)))
		op := listRows(paging.Rule{Style: paging.Cursor, Param: []string{"After"}, Next: []string{"next"}})
		rows, err := collect(source.All[row](t.Context(), connectTo(t, fake.Config(), fake.Option()), op, nil, nil))
		expect.Equal(t, "rows", len(rows), 2)
		expect.ErrorSays(t, err, "was not recorded")
		expect.ErrorSays(t, fake.Close(), "GET /rows?after=b was not recorded")
	})
}

func TestRepeatsGetTheirResponsesInOrderAndThenTheLastAgain(t *testing.T) {
	inMemoryAndOnLoopback(t, func(t *testing.T, fake *sourcetest.Fake) {
		fake.Replay(harFile(t, entry("GET", "/api/row", 0, ""), entry("GET", "/api/row", 500, "{}"), entry("GET", "/api/row", 200, `{"n": 1}`),
			`{"request": {"method": "GET", "url": "/api/row"}, "response": {"status": 0, "_error": "net::ERR_ABORTED"}}`,
			entry("GET", "/api/row?at=7", 200, `{"n": 7}`), entry("GET", "/api/row?_=1767225600", 304, `{"n": 2}`)))
		conn := connectTo(t, fake.Config(), fake.Option())
		for _, want := range []string{"1", "2", "2"} {
			expect.Equal(t, "row", rowOf(t, conn, getRow, nil), want)
		}
		stub := sourcetest.On(fake, getRow)
		expect.Equal(t, "requests", len(stub.Calls()), 5)
		stub.Return(&row{N: 9})
		expect.Equal(t, "the stub's row", rowOf(t, conn, getRow, nil), "9")
	})
}

func TestSearchMatchesByItsBodyAndAMissShowsTheNearestRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := sourcetest.New(nil).Replay(harFile(t,
			entry("POST", "/api/search", 200, `{"n": 1}`, `"postData": {"text": "{\"unit\": \"K\", \"q\": \"a\"}"}`),
			entry("POST", "/api/search", 200, `{"n": 2}`, `"postData": {"text": "{\"unit\": \"K\", \"q\": \"b\"}"}`),
			entry("GET", "/api/row?at=1&access_token=hunter2", 200, `{"n": 3}`), entry("GET", "/api/assets/7/other", 200, `{"n": 4}`)))
		conn := connectTo(t, fake.Config(), fake.Option())
		expect.Equal(t, "row", rowOf(t, conn, findRow, &bodyParams{map[string]string{"q": "b", "unit": "K"}}), "2")
		rowOf(t, conn, findRow, &bodyParams{map[string]string{"q": "c", "unit": "K"}})
		rowOf(t, conn, getRow, &searchParams{At: new(int64(2))})
		rowOf(t, conn, getOther, nil)
		err := fake.Close()
		expect.ErrorSays(t, err, `POST /api/search (the body differs in "$.q")`, "GET /row?at=2 was not recorded", "sourcetest.On(fake, &plant.OpGetRow)",
			"\n\tGET /api/row?at=1&access_token=REDACTED", `(the query differs in "at")`, "GET /other was not recorded", "\n\tGET /api/assets/7/other")
		expect.Equal(t, "the message has a secret", strings.Contains(err.Error(), "hunter2"), false)
	})
}

func TestBrowsersPagesAreIgnoredAndRedirectsStayOnTheFake(t *testing.T) {
	inMemoryAndOnLoopback(t, func(t *testing.T, fake *sourcetest.Fake) {
		fake.Replay(harFile(t, `{"request": {"method": "GET", "url": "/row", "headers": [{"name": "accept", "value": "text/html,*/*"}]},
				"response": {"status": 200, "content": {"mimeType": "text/html", "text": "<html>"}}}`,
			`{"request": {"method": "GET", "url": "/api/row"}, "response": {"status": 302, "redirectURL": "https://plant.test/moved/here"}}`,
			entry("GET", "/moved/here", 200, `{"n": 1}`)))
		expect.Equal(t, "row", rowOf(t, connectTo(t, fake.Config(), fake.Option()), getRow, nil), "1")
	})
}

func TestPartOfABodyIsNeverReplayedAsTheWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := strings.Repeat("x", 5000)
		cut := `{"request": {"method": "GET", "url": "%s"}, "response": {"status": 200, "content": {"size": 9000, "text": "` + start + `"}}}`
		fake := sourcetest.New(nil).Replay(harFile(t, fmt.Sprintf(cut, "/row"), fmt.Sprintf(cut, "/file")))
		conn := connectTo(t, fake.Config(), fake.Option())
		file, err := source.Call(t.Context(), conn, getFile, nil, nil)
		expect.NoError(t, err)
		defer file.Close()
		if read, err := io.ReadAll(file); string(read) != start || err == nil {
			t.Errorf("read %d bytes and got %v", len(read), err)
		}
		rowOf(t, conn, getRow, nil)
		expect.ErrorSays(t, fake.Close(), "plant.GetRow", "lacks all or part of the response's body")
	})
}

// The file is a recording of format version 1, which every later release must replay.
func TestStoredRecordingReplaysToAClientThatFetchesTokens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := sourcetest.New(t).Replay("testdata/version1.har")
		conn := connectTo(t, fake.Config(), fake.Option(), source.WithAuth(auth.CSRF("/")),
			source.WithAuth(auth.ClientCredentials(auth.TokenEndpoint{URL: "http://login.test/token"}, "robot", "test")))
		expect.Equal(t, "row", rowOf(t, conn, findRow, &bodyParams{map[string]string{"q": "a", "password": "test"}}), "1")
	})
}

func TestFileThatCannotBeReadIsAnError(t *testing.T) {
	expect.ErrorSays(t, sourcetest.New(nil).Replay(harFile(t, "{}")).Close(), "traffic.har: entry 1: request.url is missing")
}
