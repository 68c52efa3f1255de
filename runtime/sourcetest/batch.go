package sourcetest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"strings"
)

// serveBatch responds to an OData $batch by giving each request in it to its operation's stub.
func (x *exchange) serveBatch() (response, error) {
	contentType, body, _, err := x.serveParts(x.HTTP.Header.Get("Content-Type"), bytes.NewReader(x.Body), false)
	return response{status: http.StatusOK, header: http.Header{"Content-Type": {contentType}}, body: body}, err
}

// serveParts returns the multipart response to a batch or a change set. A change set ends at its
// first failure, and that response alone is then its content.
func (x *exchange) serveParts(contentType string, content io.Reader, isChangeSet bool) (_ string, _ []byte, failedID string, _ error) {
	_, params, _ := mime.ParseMediaType(contentType) // package batch has written it
	var body bytes.Buffer
	requests, responses := multipart.NewReader(content, params["boundary"]), multipart.NewWriter(&body)
	for {
		part, err := requests.NextRawPart()
		if errors.Is(err, io.EOF) {
			_ = responses.Close() // it writes to memory
			return "multipart/mixed;boundary=" + responses.Boundary(), body.Bytes(), "", nil
		} else if err != nil {
			return "", nil, "", err
		}
		media, id := part.Header.Get("Content-Type"), part.Header.Get("Content-ID")
		var message []byte
		var status int
		if strings.HasPrefix(media, "multipart/") {
			media, message, id, err = x.serveParts(media, part, true)
		} else {
			status, message, err = x.servePart(part)
		}
		if err != nil || isChangeSet && status >= http.StatusBadRequest {
			return media, message, id, err
		}
		written, _ := responses.CreatePart(textproto.MIMEHeader{"Content-Type": {media}, "Content-ID": {id}})
		_, _ = written.Write(message)
	}
}

func (x *exchange) servePart(part io.Reader) (status int, message []byte, _ error) {
	text, err := io.ReadAll(part)
	if err != nil {
		return 0, nil, err
	}
	absolute := bytes.Replace(text, []byte(" "), []byte(" "+x.call.basePath+"/"), 1)
	req, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(absolute)))
	if err != nil {
		return 0, nil, err
	}
	w := &partWriter{connection: x.w, header: http.Header{}, status: http.StatusOK}
	x.fake.serve(w, req.WithContext(x.HTTP.Context()))
	var out bytes.Buffer
	fmt.Fprintf(&out, "HTTP/1.1 %d %s\r\n", w.status, http.StatusText(w.status))
	_ = w.header.Write(&out)
	return w.status, fmt.Appendf(out.Bytes(), "\r\n%s", w.Bytes()), nil
}

// A partWriter collects one response of a batch. A fault that breaks the connection reaches the batch's.
type partWriter struct {
	bytes.Buffer
	connection http.ResponseWriter
	header     http.Header
	status     int
}

func (w *partWriter) Header() http.Header         { return w.header }
func (w *partWriter) WriteHeader(status int)      { w.status = status }
func (w *partWriter) Flush()                      {}
func (w *partWriter) Unwrap() http.ResponseWriter { return w.connection }
