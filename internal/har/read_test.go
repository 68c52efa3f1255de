package har

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/sturdy/sturdy/internal/expect"
)

const getTags = `"request": {"method": "GET", "url": "https://plant.test/api/tags"}`

func fileOf(entries ...string) string {
	return `{"log": {"version": "1.2", "pages": [{"id": "a"}], "entries": [` + strings.Join(entries, ",\n") + `]}}`
}

func readText(t *testing.T, text string) ([]Exchange, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "traffic.har")
	expect.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return Read(path)
}

func readOne(t *testing.T, entry string) Exchange {
	t.Helper()
	exchanges, err := readText(t, fileOf(entry))
	if err != nil || len(exchanges) != 1 {
		t.Fatalf("got %d exchanges and %v", len(exchanges), err)
	}
	return exchanges[0]
}

const browserEntry = `{"startedDateTime": "2026-01-01T00:00:00Z", "timings": {"wait": "unknown"},
	"request": {"method": "POST", "url": "https://operator:pw@plant.test/api/100%/search?q=a%20b#top", "bodySize": 9,
		"headers": [{"name": ":authority", "value": "plant.test"}, {"name": "accept", "value": "*/*"}],
		"postData": {"mimeType": "application/json", "text": "{\"a\":\"é\"}"}},
	"response": {"status": 200, "_error": null,
		"headers": [{"name": ":status", "value": "200"}, {"name": "content-encoding", "value": "br"}, {"name": "content-length", "value": 7},
			{"name": "link", "value": "<a>\n<b>"}, {"name": "content-type", "value": "application/json; charset=ISO-8859-1; v=2"}],
		"content": {"size": 5, "mimeType": "application/json", "text": "[\"é\"]"}}}`

func TestHeadersDescribeTheBodyAsItIsReturned(t *testing.T) {
	x := readOne(t, browserEntry)
	expect.Equal(t, "request", fmt.Sprintln(x.Method, x.URL, x.RequestHeader, string(x.RequestBody)),
		`POST https://plant.test/api/100%25/search?q=a%20b map[Accept:[*/*] Content-Type:[application/json]] {"a":"é"}`+"\n")
	expect.Equal(t, "response", fmt.Sprintln(x.Status, x.Header, string(x.Body), x.Incomplete),
		`200 map[Content-Length:[6] Content-Type:[application/json; v=2; charset=utf-8] Link:[<a> <b>]] ["é"] false`+"\n")
}

func TestFileMayBeUTF8OrUTF16WithOrWithoutAByteOrderMark(t *testing.T) {
	for _, e := range []encoding.Encoding{
		unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		text, _ := e.NewEncoder().String(fileOf(browserEntry))
		if exchanges, err := readText(t, text); err != nil || string(exchanges[0].Body) != `["é"]` {
			t.Errorf("%v: got %v, %v", e, exchanges, err)
		}
	}
}

func TestBodyIsDecodedAndOneThatIsMissingOrCutIsIncomplete(t *testing.T) {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	fmt.Fprint(w, "plain")
	w.Close()
	gzipped := `"status": 200, "headers": [{"name": "Content-Encoding", "value": "gzip"}], "content": {"encoding": "base64", "text": "%s"}`
	for response, want := range map[string]string{
		`"status": 200, "content": {"mimeType": "text/plain; charset=latin1", "encoding": "base64", "text": "6Q=="}`: `200 "text/plain; charset=latin1" "\xe9" false`,
		`"status": 200, "content": {"mimeType": "text/xml", "text": "<a>é</a>"}`:                                     `200 "text/xml; charset=utf-8" "<a>é</a>" false`,
		`"status": 200, "content": {"mimeType": "text/plain; charset=utf-16", "size": 12, "text": "abcde"}`:          `200 "text/plain; charset=utf-8" "abcde" false`,
		`"status": "200", "content": {"size": 900, "text": "[1, 2]"}`:                                                `200 "" "[1, 2]" false`,
		`"status": 200, "content": {"size": 900, "text": "[1, 2"}`:                                                   `200 "" "[1, 2" true`,
		`"status": 200, "content": {"size": 900}`:                                                                    `200 "" "" true`,
		`"status": 200, "content": {"size": 900, "text": ""}`:                                                        `200 "" "" true`,
		`"status": 200, "content": {"size": 0, "mimeType": "x-unknown"}`:                                             `200 "" "" false`,
		`"status": 200, "content": {"size": 0}, "headers": [{"name": "Content-Length", "value": "9"}]`:               `200 "" "" true`,
		`"status": 200, "content": {"size": 0}, "_error": "net::ERR_ABORTED"`:                                        `200 "" "" true canceled`,
		`"status": 200`: `200 "" "" true`,
		`"status": 204`: `204 "" "" false`,
		`"status": 0, "_error": "net::ERR_CONNECTION_RESET"`: `0 "" "" false broken`,
		`"status": -1`: `0 "" "" false broken`,
		fmt.Sprintf(gzipped, base64.StdEncoding.EncodeToString(compressed.Bytes())):                      `200 "" "plain" false`,
		fmt.Sprintf(gzipped, base64.StdEncoding.EncodeToString(compressed.Bytes()[:compressed.Len()-4])): `200 "" "plain" true`,
	} {
		x := readOne(t, `{`+getTags+`, "response": {`+response+`}}`)
		got := fmt.Sprintf("%d %q %q %v %s", x.Status, x.Header.Get("Content-Type"), x.Body, x.Incomplete, x.Failure)
		expect.Equal(t, response, strings.TrimSpace(got), want)
	}
}

func TestFormIsBuiltFromItsParams(t *testing.T) {
	x := readOne(t, `{"request": {"method": "post", "url": "/search", "postData": {"mimeType": "application/x-www-form-urlencoded",
		"params": [{"name": "q", "value": "a&b"}, {"name": "n", "value": 2}]}}}`)
	expect.Equal(t, "request", x.Method+" "+x.URL.String()+" "+string(x.RequestBody), "POST /search q=a%26b&n=2")
}

func TestEntriesThatAreNotCallsAreLeftOut(t *testing.T) {
	exchanges, err := readText(t, fileOf(
		`{"request": {"method": "GET", "url": "data:image/png;base64,%%"}}`,
		`{"request": {"method": "GET", "url": "wss://plant.test/live"}}`,
		`{"request": {"method": "CONNECT", "url": "http://plant.test:443"}}`,
		`{`+getTags+`, "response": {"status": 401}, "_sturdy": {"operation": "ListTags", "signIn": true}}`,
		`{`+getTags+`, "response": {"status": 200, "content": {"text": "[]"}}, "_sturdy": {"operation": "ListTags", "incomplete": true}}`))
	if err != nil || len(exchanges) != 1 || exchanges[0].Operation != "ListTags" || !exchanges[0].Incomplete {
		t.Errorf("got %+v, %v", exchanges, err)
	}
}

var badFiles = map[string]string{
	" ":                        "the file is empty",
	"<html>":                   "line 1, column 1: not valid JSON",
	"[]":                       "not a HAR file",
	`{"log": {"entries": {}}}`: "not a HAR file",
	fileOf() + "x":             "not valid JSON",
	strings.TrimSuffix(fileOf(`{`+getTags+`}`, `{"request": {`), "]}}"):                                      "entry 2: the file ends in the middle",
	fileOf(`{`+getTags+`}`, `{"request": hunter2}`):                                                          "entry 2: line 2, column 13: not valid JSON",
	fileOf(`{`+getTags+`}`, `7`):                                                                             "entry 2: the entry must be an object",
	fileOf(`{}`):                                                                                             "entry 1: request.url is missing",
	fileOf(`{"request": {"url": "/a"}}`):                                                                     "entry 1: request.method is missing",
	fileOf(`{"request": {"method": "GET", "url": "http://a:hunter2/"}}`):                                     "entry 1: request.url is neither",
	fileOf(`{` + getTags + `, "response": {"status": 42}}`):                                                  "entry 1: response.status is not",
	fileOf(`{` + getTags + `, "response": {"content": {"text": ""}}}`):                                       "entry 1: response.status is missing",
	fileOf(`{` + getTags + `, "response": {"headers": {}}}`):                                                 "entry 1: response.headers must be a list",
	fileOf(`{` + getTags + `, "response": {"headers": [{"value": []}]}}`):                                    "entry 1: response.headers.value must be a string",
	fileOf(`{` + getTags + `, "response": {"content": {"text": {}}}}`):                                       "entry 1: response.content.text must be a string",
	fileOf(`{` + getTags + `, "response": {"status": 200, "content": {"text": "!", "encoding": "base64"}}}`): "entry 1: response.content: the text is not valid base64",
	fileOf(`{` + getTags + `, "response": {"status": 200, "content": {"text": "", "encoding": "hex"}}}`):     "entry 1: response.content: the encoding is not supported",
}

func TestErrorNamesTheCauseAndTheEntryAndQuotesNothing(t *testing.T) {
	for text, want := range badFiles {
		_, err := readText(t, text)
		if expect.ErrorSays(t, err, "traffic.har: ", want); strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%v quotes the file", err)
		}
	}
}

func TestFileOverTheLimitIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.har")
	expect.NoError(t, os.WriteFile(path, nil, 0o600))
	expect.NoError(t, os.Truncate(path, MaxFileBytes+1))
	_, err := Read(path)
	expect.ErrorSays(t, err, "larger than 512 MiB")
}

func FuzzEveryExchangeThatIsReadIsUsable(f *testing.F) {
	f.Add([]byte(fileOf(browserEntry)))
	for text := range badFiles {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		exchanges, _ := parse(data)
		for _, x := range exchanges {
			if x.Method == "" || !strings.HasPrefix(x.URL.Path, "/") || x.URL.User != nil || x.Header == nil || x.RequestHeader == nil ||
				x.Status != 0 && (x.Status < 100 || x.Status > 999 || x.Header["Content-Encoding"] != nil) {
				t.Errorf("got %+v", x)
			}
		}
	})
}
