package source

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// decompress undoes a Content-Encoding that net/http has left in place, as it does
// for any that it did not ask for. The bytes would otherwise pass for text or a file.
func (k *call) decompress(stream bool) error {
	values := k.Response.Header["Content-Encoding"]
	if values == nil || k.Response.StatusCode == http.StatusNoContent || !stream && len(k.Body) == 0 {
		return nil
	}
	var compressed io.Reader = k.Response.Body
	if !stream {
		compressed = bytes.NewReader(k.Body)
	}
	var plain io.Reader
	var err error
	switch name := strings.ToLower(strings.Join(values, ", ")); name {
	case "", "identity", "none", "utf-8", "utf8": // the last three by mistake
		return nil
	case "gzip", "x-gzip":
		plain, err = gzip.NewReader(compressed)
	case "deflate":
		plain, err = zlib.NewReader(compressed)
	default:
		return fmt.Errorf("the answer has the Content-Encoding %.40q, which cannot be read", name)
	}
	switch {
	case err != nil:
	case stream:
		k.Response.Body = struct {
			io.Reader
			io.Closer
		}{plain, k.Response.Body}
	default:
		k.Body, err = k.conn.readAll(plain)
	}
	if err != nil {
		return fmt.Errorf("decompressing the answer: %w", err)
	}
	return nil
}

func (c *Conn) readAll(r io.Reader) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(r, c.maxBytes+1))
	if int64(len(body)) > c.maxBytes {
		return nil, fmt.Errorf("%w: it is over MaxResponseBytes, %d", ErrTooLarge, c.maxBytes)
	}
	return body, err
}
