package record

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/internal/redact"
)

func TestEntryHasEveryFieldThatHAR12Requires(t *testing.T) {
	path := newPath(t)
	get(mustOpen(t, path, 4096), "/a", "")
	text, _ := os.ReadFile(path)
	var file struct {
		Log struct{ Entries []map[string]any }
	}
	expect.NoError(t, json.Unmarshal(text, &file))
	for field := range strings.FieldsSeq(`startedDateTime time cache timings.send timings.wait timings.receive
		request.method request.url request.httpVersion request.cookies request.headers request.queryString request.headersSize
		request.bodySize response.status response.statusText response.httpVersion response.cookies response.headers
		response.redirectURL response.headersSize response.bodySize response.content.size response.content.mimeType`) {
		var value any = file.Log.Entries[0]
		for name := range strings.SplitSeq(field, ".") {
			value = value.(map[string]any)[name]
		}
		if value == nil {
			t.Errorf("%s is missing", field)
		}
	}
}

func TestHeadersAreHiddenUnlessKnownToBePublic(t *testing.T) {
	path := newPath(t)
	get(mustOpen(t, path, 1<<20), "/a", `["cookie-value", "header-token", "/a?sap-client=100"]`,
		"Link", "</a?pageToken=2>; rel=next", "Etag", `"7"`, "X-Total-Count", "9", "Retry-After", "3", "X-Ratelimit-Remaining", "0",
		"X-Plant", "unknown", "X-Auth-Token", "header-token", "Www-Authenticate", "Negotiate YQ==",
		"Set-Cookie", "id=cookie-value; Path=/", "Set-Cookie", "sap-usercontext=sap-client=100")
	x, token := mustRead(t, path)[0], redact.Placeholder("header-token")
	expect.Equal(t, "headers", fmt.Sprint(x.Header), `map[Etag:["7"] Link:[</a?pageToken=2>; rel=next] Retry-After:[3] Www-Authenticate:[Negotiate] `+
		`X-Auth-Token:[`+token+`] X-Plant:[`+redact.Placeholder("unknown")+`] X-Ratelimit-Remaining:[0] X-Total-Count:[9]]`)
	expect.Equal(t, "body", string(x.Body), `["`+redact.Placeholder("cookie-value")+`", "`+token+`", "/a?sap-client=100"]`)
}

func TestBodyIsKeptExactlyOrScrubbedOrLeftOut(t *testing.T) {
	const secret = "correct-horse"
	hidden := redact.Placeholder(secret)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("é " + secret)
	for _, c := range []struct{ target, contentType, body, want string }{
		{"/a", "image/png", "\x89PNG\x00\xff", "\x89PNG\x00\xff"},
		{"/a", "text/plain; charset=iso-8859-1", "\xe9", "\xe9"},
		{"/a?token=" + secret, "text/plain; charset=iso-8859-1", "\xe9 " + secret, "é " + hidden},
		{"/a?token=" + secret, "text/plain", utf16, "é " + hidden},
		{"/a", "application/json", `["` + secret + `", {"token": "` + secret + `"}]`, `["` + hidden + `", {"token": "` + hidden + `"}]`},
		{"/a", "text/event-stream", "id: 1\ndata: {\"token\": 5}\n\n", "id: 1\ndata: {\"token\": 0}\n\n"},
		{"/a", "application/x-www-form-urlencoded", "token=" + secret + "&a=b", "token=" + hidden + "&a=b"},
		{"/a?token=" + secret, "application/octet-stream", "\x00" + utf16, ""},
		{"/a", "text/csv", "user;\"Password\"\na;b\n", ""},
		{"/a", "multipart/form-data; boundary=b", "--b", ""},
		{"/io/AnalogIn", "application/json", `"4 mA"`, `"4 mA"`},
		{"/user/login", "application/json", `"` + secret + `"`, ""},
		{"/v1/getAccessToken", "application/json", `"` + secret + `"`, ""},
	} {
		path := newPath(t)
		get(mustOpen(t, path, 1<<20), c.target, c.body, "Content-Type", c.contentType)
		if x := mustRead(t, path)[0]; string(x.Body) != c.want || x.Incomplete != (c.want == "") {
			t.Errorf("%q as %s: got %q, incomplete: %v", c.body, c.contentType, x.Body, x.Incomplete)
		}
	}
}

func TestHugeBodyIsCutAndMarkedAndEndsInNoPartOfASecret(t *testing.T) {
	path, start := newPath(t), strings.Repeat("x", 500)+" "
	get(mustOpen(t, path, 4096), "/a?token=correct-horse-battery", start+"correct-horse-battery and more")
	x := mustRead(t, path)[0]
	expect.Equal(t, "body", string(x.Body), start)
	expect.Equal(t, "incomplete", x.Incomplete, true)
}
