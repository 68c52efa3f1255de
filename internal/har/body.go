package har

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sturdy/sturdy/internal/mediatype"
)

type postData struct {
	MimeType string `json:"mimeType"`
	Text     string `json:"text"`
	Params   []pair `json:"params"`
	// HAR 1.2 has no encoding for a request's body. Some tools add the field, and others a custom one.
	Encoding       string `json:"encoding"`
	CustomEncoding string `json:"_encoding"`
}

type content struct {
	Size     scalar  `json:"size"`
	MimeType string  `json:"mimeType"`
	Text     *string `json:"text"`
	Encoding string  `json:"encoding"`
}

func (r *request) readBody(x *Exchange) (err error) {
	data := r.PostData
	encoding := cmp.Or(data.Encoding, data.CustomEncoding)
	if x.RequestBody, err = decodeText(data.Text, encoding); err != nil {
		return fmt.Errorf("request.postData: %w", err)
	}
	describe(x.RequestHeader, data.MimeType, x.RequestBody, encoding == "")
	if data.Text == "" && mediatype.Base(x.RequestHeader.Get("Content-Type")) == "application/x-www-form-urlencoded" {
		var pairs []string
		for _, p := range data.Params {
			pairs = append(pairs, url.QueryEscape(p.Name)+"="+url.QueryEscape(string(p.Value)))
		}
		x.RequestBody = []byte(strings.Join(pairs, "&"))
	}
	x.RequestIncomplete = len(x.RequestBody) == 0 && (r.BodySize.size() > 0 || len(data.Params) > 0)
	setLength(x.RequestHeader, x.RequestBody)
	return nil
}

func (c *content) readBody(x *Exchange, gzipBudget *int) (err error) {
	if c.Text != nil {
		if x.Body, err = decodeText(*c.Text, c.Encoding); err != nil {
			return fmt.Errorf("response.content: %w", err)
		}
	}
	mayHaveBody := x.Method != http.MethodHead && x.Status >= http.StatusOK && x.Status != http.StatusNoContent && x.Status != http.StatusNotModified
	x.Incomplete = mayHaveBody && c.isIncomplete(x)
	// HAR requires a decompressed body, but base64 lets a proxy store the bytes that it saw.
	if strings.HasSuffix(strings.ToLower(x.Header.Get("Content-Encoding")), "gzip") && bytes.HasPrefix(x.Body, []byte("\x1f\x8b")) {
		x.Body, x.Incomplete = gunzip(x.Body, *gzipBudget)
		*gzipBudget -= len(x.Body)
	}
	describe(x.Header, c.MimeType, x.Body, c.Encoding == "")
	if x.Method != http.MethodHead {
		setLength(x.Header, x.Body)
	}
	return nil
}

// isIncomplete compares the body with the sizes in the entry. Firefox, for one, cuts a body at
// 1 MiB and does not say so.
func (c *content) isIncomplete(x *Exchange) bool {
	size, announced := c.Size.size(), scalar(x.Header.Get("Content-Length")).size()
	isCompressed := x.Header["Content-Encoding"] != nil
	if len(x.Body) == 0 {
		isKnownEmpty := size == 0 && x.Failure == "" || announced == 0 || c.Text != nil
		return !isKnownEmpty || size > 0 || announced > 0 && !isCompressed
	}
	// The size is that of the original bytes. They may have had a byte-order mark or been UTF-16,
	// and some tools give the compressed size, which for a tiny body is the larger one.
	const byteOrderMark, gzipOverhead = 3, 32
	largest := len(x.Body) + byteOrderMark
	if isCompressed {
		largest += gzipOverhead
	}
	if c.Encoding == "" && strings.Contains(strings.ToLower(x.Header.Get("Content-Type")+c.MimeType), "utf-16") {
		largest *= 2
	}
	// People edit bodies without correcting the size.
	return size > largest && !json.Valid(x.Body)
}

func decodeText(text, encoding string) ([]byte, error) {
	switch strings.ToLower(encoding) {
	case "", "utf-8", "utf8":
		return []byte(text), nil
	case "base64":
		body, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n"))
		if err != nil {
			return nil, errors.New("the text is not valid base64")
		}
		return body, nil
	}
	return nil, errors.New(`the encoding is not supported; it must be "base64" or absent`)
}

// gunzip returns as much as can be decompressed within the limit.
func gunzip(compressed []byte, limit int) (body []byte, incomplete bool) {
	r, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, true
	}
	body, err = io.ReadAll(io.LimitReader(r, int64(limit)))
	return body, err != nil || len(body) == limit
}

// describe makes a header agree with a body that is decompressed. A body that was stored as text
// has also been converted to UTF-8, while one in base64 is still in its own charset.
func describe(header http.Header, mimeType string, body []byte, storedAsText bool) {
	header.Del("Content-Encoding")
	header.Del("Transfer-Encoding")
	// Browsers write a type such as "x-unknown" if the response had none.
	if header.Get("Content-Type") == "" && mimeType != "" && !strings.Contains(mimeType, "x-unknown") {
		header.Set("Content-Type", mimeType)
	}
	contentType := header.Get("Content-Type")
	if !storedAsText || len(body) == 0 {
		return
	}
	parts := strings.Split(contentType, ";")
	others := slices.DeleteFunc(slices.Clone(parts), func(part string) bool {
		name, value, _ := strings.Cut(part, "=")
		return strings.EqualFold(strings.TrimSpace(name), "charset") && !strings.EqualFold(strings.Trim(value, `"' `), "utf-8")
	})
	// An XML declaration may still name the original charset, and the header's takes precedence.
	overridesXML := mediatype.IsXML(contentType) && !strings.Contains(strings.ToLower(contentType), "charset") && utf8.RuneCount(body) < len(body)
	if len(others) < len(parts) || overridesXML {
		header.Set("Content-Type", strings.Join(others, ";")+"; charset=utf-8")
	}
}

func setLength(header http.Header, body []byte) {
	if header["Content-Length"] != nil {
		header.Set("Content-Length", strconv.Itoa(len(body)))
	}
}
