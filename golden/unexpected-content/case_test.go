package declaredcontent_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/unexpected-content/api"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/source"
)

const page = `<!DOCTYPE html><html><head><script src="/app.js"></script></head><body></body></html>`

func ok(media, body string) stub.Response {
	return stub.Response{Status: 200, Type: media, Body: body}
}

func text(body io.ReadCloser, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	return string(data), err
}

// call runs the named operation against the responses, and returns its result as text.
func call(t *testing.T, operation string, responses ...stub.Response) (got string, err error) {
	c, _ := stub.ConnectScript(t, api.New, source.Config{}, responses)
	defer func() { expect.Equal(t, "in flight", c.Source().Snapshot().InFlight, 0) }()
	switch ctx := t.Context(); operation {
	case "write":
		return "", c.AddRow(ctx, nil)
	case "json":
		_, err = c.PutRow(ctx, nil)
	case "xml":
		_, err = c.GetXML(ctx, nil)
	case "csv":
		return text(c.ExportRows(ctx, nil))
	case "text":
		return c.GetText(ctx, nil)
	case "page":
		return c.GetPage(ctx, nil)
	case "pdf":
		return text(c.GetDrawing(ctx, nil))
	case "file":
		return text(c.GetFile(ctx, nil))
	case "events":
		for event, err := range c.Watch(ctx, nil) {
			if got += event.Data; err != nil {
				return got, err
			}
		}
	}
	return got, err
}

func TestUndeclaredHTMLPageIsAnError(t *testing.T) {
	for _, operation := range []string{"write", "json", "xml", "csv", "text", "pdf", "events"} {
		for _, response := range []stub.Response{
			ok("Text/HTML; charset=utf-8", page), ok("", "\ufeff\r\n<!-- gateway -->\n"+page), ok("application/pdf", page),
			ok("application/xhtml+xml", `<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"/>`), ok("text/html", `Please <a href="/in">sign in</a>`),
			ok("text/html", `<form action="/in"><input name="id"/></form>`),
		} {
			_, err := call(t, operation, response)
			expect.ErrorSays(t, err, "HTML page, probably a login page")
			expect.Equal(t, operation+" is in doubt", errors.Is(err, source.ErrOutcomeUnknown), operation == "write")
		}
	}
}

func TestOtherContentInPlaceOfAFileOrEventsIsAnError(t *testing.T) {
	for operation, responses := range map[string][]stub.Response{
		"pdf":    {ok("text/plain", "Session expired"), ok("application/json", `{"error":"Session expired"}`)},
		"csv":    {ok("application/json", `{"error":"Session expired"}`)},
		"events": {ok("text/plain", "Session expired\n\n"), ok("application/json", `{"error":"Session expired"}`)},
	} {
		for _, response := range responses {
			_, err := call(t, operation, response)
			expect.ErrorSays(t, err, "the operation declares", response.Type, "Session expired")
		}
	}
	for _, response := range []stub.Response{ok("", ""), ok("text/event-stream", "Session expired\n\n")} {
		if _, err := call(t, "events", response); err == nil {
			t.Errorf("%+v read as a stream of no events", response)
		}
	}
}

func TestErrorDocumentWithStatus200IsAnError(t *testing.T) {
	var (
		problem = ok("application/problem+json", `{"title":"Disk full","status":500}`)
		odata   = ok("application/json", `{"error":{"code":"7","message":"Disk full"}}`)
		xml     = ok("text/xml", `<?xml version="1.0"?><error><message>Disk full</message></error>`)
		fault   = ok("text/xml", `<s:Envelope xmlns:s="urn:s"><s:Body><s:Fault>Disk full</s:Fault></s:Body></s:Envelope>`)
		expired = ok("text/html", "Session expired. Disk full")
	)
	for operation, responses := range map[string][]stub.Response{
		"write": {problem, odata, xml, fault, expired}, "json": {problem, odata}, "xml": {problem, fault}, "csv": {xml, fault, expired},
	} {
		for _, response := range responses {
			_, err := call(t, operation, response)
			if expect.ErrorSays(t, err, "Disk full"); !errors.Is(err, source.ErrReported) {
				t.Errorf("%s: %s gave %v", operation, response.Body, err)
			}
		}
	}
	for _, response := range []stub.Response{ok("text/html", ""), ok("", "<!--"+strings.Repeat(" x", 1000)+"-->"+page)} {
		if _, err := call(t, "pdf", response); err == nil {
			t.Errorf("%.20q passed for a PDF", response.Body)
		}
	}
}

func TestRedirectedWriteSucceedsOnlyIfItsResultIsRead(t *testing.T) {
	seeOther := func(path string) stub.Response { return stub.Response{Status: 303, Header: []string{"Location", path}} }
	_, err := call(t, "write", seeOther("/sap/public/bc/icf/logon"), ok("application/json", `{"loginRequired":true}`))
	expect.ErrorSays(t, err, "login page")
	_, err = call(t, "write", seeOther("/rows/1"), stub.JSON(403, ``))
	expect.Equal(t, "in doubt after a refusal to show the result", errors.Is(err, source.ErrOutcomeUnknown), true)

	c, script := stub.ConnectScript(t, api.New, source.Config{}, []stub.Response{{Status: 302, Header: []string{"Location", "/blob"}}, ok("application/zip", "PK")})
	got, err := text(c.MakeArchive(t.Context(), nil))
	if err != nil || got != "PK" || script.RequestLog() != "POST /archive, GET /blob" {
		t.Errorf("a declared 302 gave %q, %v after %s", got, err, script.RequestLog())
	}
}

func TestContentThatIsOnlyMislabelledIsDelivered(t *testing.T) {
	long := "a,b\n" + strings.Repeat("1,2\n", 5000)
	for _, c := range []struct {
		operation string
		response  stub.Response
		want      string
	}{
		{"write", ok("text/html", "OK"), ""},
		{"write", stub.Response{Status: 201, Type: "text/html", Body: page}, ""},
		{"write", ok("application/json", `{"error":null}`), ""},
		{"write", ok("text/xml", `<error/>`), ""},
		{"json", ok("text/html", `{"note":"<html>"}`), ""},
		{"xml", ok("text/html", `<row><id>1</id></row>`), ""},
		{"csv", ok("text/html", long), long},
		{"pdf", ok("text/plain", "%PDF-1.7"), "%PDF-1.7"},
		{"events", ok("text/plain", "data: a\n\n"), "a"},
		{"text", ok("text/plain", page), page},
		{"page", ok("text/html", page), page},
		{"file", ok("text/html", page), page},
		{"file", ok("application/json", `{"error":1}`), `{"error":1}`},
	} {
		if got, err := call(t, c.operation, c.response); err != nil || got != c.want {
			t.Errorf("%s as %s: got %.40q, %v", c.operation, c.response.Type, got, err)
		}
	}
}

func TestDownloadRedirectedToALoginPageIsAnError(t *testing.T) {
	to := func(path string) stub.Response { return stub.Response{Status: 302, Header: []string{"Location", path}} }
	_, err := call(t, "file", to("/sso/login?next=file"), ok("text/html", page))
	expect.ErrorSays(t, err, "login page")
	got, err := call(t, "file", to("/blobs/report.html"), ok("text/html", page))
	expect.Equal(t, "an HTML file", got, page)
	expect.NoError(t, err)
}

func TestLoginPageSuspendsAPasswordButNotAToken(t *testing.T) {
	for requests, scheme := range map[int]auth.Scheme{1: auth.Basic("user", "wrong"), 5: auth.Bearer("token")} {
		synctest.Test(t, func(t *testing.T) {
			c, script := stub.ConnectScript(t, api.New, source.Config{}, []stub.Response{ok("text/html", page)}, source.WithAuth(scheme))
			for range 5 {
				expect.ErrorSays(t, c.AddRow(t.Context(), nil), "login page")
			}
			expect.Equal(t, "requests", len(script.Requests), requests)
		})
	}
}

func TestWriteWhoseResultCannotBeReadSaysThatItSucceeded(t *testing.T) {
	for _, response := range []stub.Response{stub.JSON(200, `{"id":"seven"}`), stub.JSON(200, ``), stub.JSON(200, `{}`, "Content-Encoding", "br")} {
		if _, err := call(t, "json", response); !errors.Is(err, source.ErrUnreadableResult) || errors.Is(err, source.ErrOutcomeUnknown) {
			t.Errorf("%+v gave %v", response, err)
		}
	}
	if _, err := call(t, "xml", ok("text/xml", "<row><id>seven</id></row>")); err == nil || errors.Is(err, source.ErrUnreadableResult) {
		t.Errorf("a read gave %v", err)
	}
}

func TestOperationThatDeclaresOnlyARedirectReturnsTheFileOrItsAddress(t *testing.T) {
	const address = "https://store.test/blob?sig=secret"
	responses := []stub.Response{{Status: 302, Header: []string{"Location", address, "Set-Cookie", "a=b"}}, ok("application/zip", "PK")}
	var cfg source.Config
	c, _ := stub.ConnectScript(t, api.New, cfg, responses)
	_, err := c.GetArchive(t.Context(), nil)
	if e, _ := errors.AsType[*source.Error](err); !errors.Is(err, source.ErrRedirect) || e.Location != address || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}

	cfg.AllowedOrigins = []string{"https://store.test"}
	c, script := stub.ConnectScript(t, api.New, cfg, responses, source.WithAuth(auth.Bearer("token")))
	got, err := text(c.GetArchive(t.Context(), nil))
	if header := script.Requests[1].Header; err != nil || got != "PK" || header["Authorization"] != nil || header["Cookie"] != nil {
		t.Errorf("got %q, %v; the store saw %v", got, err, header)
	}
}
