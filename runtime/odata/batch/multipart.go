package batch

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"strconv"
	"strings"
)

// encode returns the body of a $batch request, and its media type.
func encode(units []*unit) (_ []byte, contentType string) {
	var body bytes.Buffer
	batch := newWriter(&body, "batch_")
	for _, u := range units {
		if !u.isChangeSet {
			batch.writeRequest(u.parts[0], textproto.MIMEHeader{})
			continue
		}
		set := newWriter(&body, "changeset_")
		batch.startPart(textproto.MIMEHeader{"Content-Type": {set.contentType()}})
		for _, p := range u.parts {
			set.writeRequest(p, textproto.MIMEHeader{"Content-ID": {strconv.Itoa(p.id)}})
		}
		_ = set.Close()
	}
	_ = batch.Close()
	return body.Bytes(), batch.contentType()
}

// A writer writes a multipart body to a buffer, which cannot fail.
type writer struct{ *multipart.Writer }

func newWriter(body *bytes.Buffer, boundaryPrefix string) writer {
	w := writer{multipart.NewWriter(body)}
	_ = w.SetBoundary(boundaryPrefix + rand.Text()) // it is valid, and no content can contain it
	return w
}

func (w writer) contentType() string { return "multipart/mixed;boundary=" + w.Boundary() }

func (w writer) startPart(header textproto.MIMEHeader) io.Writer {
	content, _ := w.CreatePart(header)
	return content
}

func (w writer) writeRequest(p *part, header textproto.MIMEHeader) {
	header["Content-Type"], header["Content-Transfer-Encoding"] = []string{"application/http"}, []string{"binary"}
	content := w.startPart(header)
	fmt.Fprintf(content, "%s %s HTTP/1.1\r\n", p.Request.Method, strings.TrimPrefix(p.Request.URL.RequestURI(), "/"))
	if len(p.Body) > 0 {
		p.Request.Header.Set("Content-Length", strconv.Itoa(len(p.Body)))
	}
	_ = p.Request.Header.Write(content)
	// SAP Gateway wants an empty line in place of a missing body.
	fmt.Fprintf(content, "\r\n%s", cmp.Or(string(p.Body), "\r\n"))
}

// A reply holds the responses for one unit.
type reply []response

type response struct {
	*http.Response
	id   string
	body []byte
}

func (r reply) isFailure() bool { return len(r) == 1 && r[0].StatusCode >= http.StatusBadRequest }

// decode reads the body of a $batch response.
func decode(contentType string, body []byte) (replies []reply, err error) {
	err = eachPart(contentType, body, func(header textproto.MIMEHeader, content []byte) error {
		var responses reply
		read := func(header textproto.MIMEHeader, content []byte) error {
			response, err := readResponse(header, content)
			responses = append(responses, response)
			return err
		}
		if inner := header.Get("Content-Type"); strings.HasPrefix(strings.ToLower(inner), "multipart/") {
			err = eachPart(inner, content, read)
		} else {
			err = read(header, content)
		}
		replies = append(replies, responses)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("the batch's response cannot be read: %w", err)
	}
	return replies, nil
}

func eachPart(contentType string, body []byte, read func(textproto.MIMEHeader, []byte) error) error {
	media, params, _ := mime.ParseMediaType(contentType) // without a boundary it is no use anyway
	if !strings.HasPrefix(media, "multipart/") || params["boundary"] == "" {
		return fmt.Errorf("its Content-Type is %.80q, and not multipart/mixed with a boundary", contentType)
	}
	parts := multipart.NewReader(bytes.NewReader(body), params["boundary"])
	for {
		part, err := parts.NextRawPart()
		if errors.Is(err, io.EOF) {
			if bytes.Contains(body, []byte("--"+params["boundary"]+"--")) {
				return nil
			}
			return errors.New("it ends before its last boundary")
		}
		var content []byte
		if err == nil {
			content, err = io.ReadAll(part)
		}
		if err == nil {
			err = read(part.Header, content)
		}
		if err != nil {
			return err
		}
	}
}

// readResponse takes the body's end from the part's, since services count Content-Length in
// characters, or leave it out.
func readResponse(partHeader textproto.MIMEHeader, content []byte) (response, error) {
	// The blank line after the headers may have gone with the boundary's line break.
	padded := io.MultiReader(bytes.NewReader(bytes.TrimLeft(content, "\r\n")), strings.NewReader(padding))
	reader := textproto.NewReader(bufio.NewReader(padded))
	line, _ := reader.ReadLine() // the padding has a line
	words := append(strings.Fields(line), "", "")
	status, err := strconv.Atoi(words[1])
	if err != nil || !strings.HasPrefix(words[0], "HTTP/") || status < http.StatusOK || status > 599 {
		return response{}, errors.New("a part does not start with the status line of a response")
	}
	header, err := reader.ReadMIMEHeader()
	if err != nil {
		return response{}, errors.New("a part has broken headers")
	}
	body, _ := io.ReadAll(reader.R) // it reads from memory
	body = body[:max(len(body)-len(padding), 0)]
	if length, err := strconv.Atoi(header.Get("Content-Length")); err == nil && length >= 0 && length <= len(body) && len(bytes.TrimSpace(body[length:])) == 0 {
		body = body[:length]
	} else if len(bytes.TrimSpace(body)) == 0 {
		body = nil
	}
	id := cmp.Or(partHeader.Get("Content-ID"), header.Get("Content-ID"))
	return response{&http.Response{StatusCode: status, Header: http.Header(header), ContentLength: int64(len(body))}, strings.Trim(id, "<>"), body}, nil
}

const padding = "\r\n\r\n"
