package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sturdy/sturdy/internal/har"
	"github.com/sturdy/sturdy/internal/redact"
)

// These types have the fields that HAR 1.2 requires. A size of -1 is one that is not known.
type (
	entry struct {
		// StartedDateTime must stay first, because file.go recognizes an entry by it.
		StartedDateTime string    `json:"startedDateTime"`
		Time            float64   `json:"time"`
		Request         request   `json:"request"`
		Response        response  `json:"response"`
		Cache           struct{}  `json:"cache"`
		Timings         timings   `json:"timings"`
		Comment         string    `json:"comment,omitzero"`
		Notes           har.Notes `json:"_sturdy"`
	}
	request struct {
		Method      string   `json:"method"`
		URL         string   `json:"url"`
		HTTPVersion string   `json:"httpVersion"`
		Cookies     [0]pair  `json:"cookies"`
		Headers     []pair   `json:"headers"`
		QueryString []pair   `json:"queryString"`
		PostData    postData `json:"postData,omitzero"`
		HeadersSize int      `json:"headersSize"`
		BodySize    int64    `json:"bodySize"`
	}
	response struct {
		Status      int     `json:"status"`
		StatusText  string  `json:"statusText"`
		HTTPVersion string  `json:"httpVersion"`
		Cookies     [0]pair `json:"cookies"`
		Headers     []pair  `json:"headers"`
		Content     content `json:"content"`
		RedirectURL string  `json:"redirectURL"`
		HeadersSize int     `json:"headersSize"`
		BodySize    int     `json:"bodySize"`
		Error       string  `json:"_error,omitzero"`
	}
	pair struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	}
	postData struct {
		MimeType string `json:"mimeType"`
		Text     string `json:"text"`
		Encoding string `json:"_encoding,omitzero"`
		Comment  string `json:"comment,omitzero"`
	}
	content struct {
		Size     int64  `json:"size"`
		MimeType string `json:"mimeType"`
		Text     string `json:"text,omitzero"`
		Encoding string `json:"encoding,omitzero"`
		Comment  string `json:"comment,omitzero"`
	}
	timings struct {
		Send    float64 `json:"send"`
		Wait    float64 `json:"wait"`
		Receive float64 `json:"receive"`
	}
)

// entry must be called after collecting has stopped.
func (x *Exchange) entry() *entry {
	ended := time.Now()
	respondedAt := cmp.Or(x.respondedAt, ended)
	e := &entry{StartedDateTime: x.started.Format("2006-01-02T15:04:05.000Z07:00"), Notes: x.notes}
	e.Timings = timings{Wait: milliseconds(respondedAt.Sub(x.started)), Receive: milliseconds(ended.Sub(respondedAt))}
	e.Time = e.Timings.Wait + e.Timings.Receive

	s := x.newScrubber()
	learned := s.Learned()
	x.describe(e, s)
	if s.Learned() > learned {
		x.describe(e, s) // a value that was hidden by its name may also have appeared before that name
	}
	return e
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func (x *Exchange) describe(e *entry, s *redact.Scrubber) {
	e.Request = request{Method: x.method, HTTPVersion: "HTTP/1.1", HeadersSize: -1, BodySize: x.requestBody.length}
	e.Request.URL, e.Request.QueryString = x.address(s)
	e.Request.Headers = x.headers(x.header, s)
	if x.requestBody.length != 0 {
		body := x.content(&x.requestBody, x.header, s)
		e.Request.PostData = postData{valueOf(e.Request.Headers, "Content-Type"), body.Text, body.Encoding, body.Comment}
		if e.Notes.RequestIncomplete = body.Comment != ""; x.isLogin() {
			e.Request.BodySize = -1 // it would tell the length of the password
		}
	}

	e.Response = response{Headers: []pair{}, HeadersSize: -1, BodySize: -1, Error: string(x.notes.Failure)}
	if x.err != nil {
		e.Response.Error = redact.Text(s.Text(x.err.Error()))
	}
	if r := x.response; r != nil {
		e.Request.HTTPVersion = cmp.Or(r.Proto, e.Request.HTTPVersion)
		e.Response.Status, e.Response.StatusText, e.Response.HTTPVersion = r.StatusCode, http.StatusText(r.StatusCode), e.Request.HTTPVersion
		e.Response.Headers, e.Response.Content = x.headers(r.Header, s), x.content(&x.responseBody, r.Header, s)
		e.Response.Content.MimeType, e.Response.RedirectURL = valueOf(e.Response.Headers, "Content-Type"), valueOf(e.Response.Headers, "Location")
		e.Notes.Incomplete = e.Response.Content.Comment != ""
	}
}

// address returns the request's URL, and the parameters of its query.
func (x *Exchange) address(s *redact.Scrubber) (string, []pair) {
	address, params := x.url.Scheme+"://"+x.url.Host+cmp.Or(s.Text(x.url.EscapedPath()), "/"), []pair{}
	if x.url.RawQuery == "" || x.notes.SignIn {
		return address, params
	}
	query := s.Query(x.url.RawQuery)
	for param := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(param, "=")
		params = append(params, pair{unescape(name), unescape(value)})
	}
	return address + "?" + query, params
}

func unescape(text string) string {
	plain, _ := url.QueryUnescape(text)
	return cmp.Or(plain, text)
}

// encode returns the entry as one line, with its line break.
func (e *entry) encode() []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(e) // it holds only strings and finite numbers
	return line.Bytes()
}

func (e *entry) dropBodies() {
	const why = "The body is left out, because the entry would not fit in the file."
	if data := &e.Request.PostData; data.Text != "" {
		data.Text, data.Comment, e.Notes.RequestIncomplete = "", why, true
	}
	if content := &e.Response.Content; content.Text != "" {
		content.Text, content.Comment, e.Notes.Incomplete = "", why, true
	}
}

func (e *entry) dropHeaders() {
	e.Request.Headers, e.Request.QueryString, e.Response.Headers, e.Response.RedirectURL = []pair{}, []pair{}, []pair{}, ""
	e.Comment = strings.TrimSpace(e.Comment + " The headers are left out, because the entry would not fit in the file.")
}
