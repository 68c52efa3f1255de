package resilience

import (
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"
	"sync"
)

// decompress undoes a Content-Encoding that net/http has left in place, as it does for any
// encoding that it did not ask for itself. An unknown encoding stays in the header.
func decompress(response *http.Response) {
	body := response.Body
	var open func() (io.Reader, error)
	switch strings.ToLower(strings.Join(response.Header["Content-Encoding"], ", ")) {
	case "gzip", "x-gzip":
		open = func() (io.Reader, error) { return gzip.NewReader(body) }
	case "deflate":
		open = func() (io.Reader, error) { return zlib.NewReader(body) }
	default:
		return
	}
	if response.ContentLength != 0 {
		response.Body, response.ContentLength = decompressor{body, sync.OnceValues(open)}, -1
	}
	response.Uncompressed = true
	response.Header.Del("Content-Encoding")
	response.Header.Del("Content-Length")
}

// A decompressor reads nothing before its first Read, so that the body's timeout covers it all.
type decompressor struct {
	io.Closer
	open func() (io.Reader, error)
}

func (d decompressor) Read(p []byte) (int, error) {
	r, err := d.open()
	if err != nil {
		return 0, err
	}
	return r.Read(p)
}
