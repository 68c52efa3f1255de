package codec

import (
	"io"
	"slices"

	"github.com/segmentio/asm/base64" // several times as fast as encoding/base64 on files
)

// minBlobSize is the size from which a []byte is worth a separate part of a request body.
const minBlobSize = 64 << 10

// Blob is the base64 of a large []byte, which is encoded only as it is read. Writing megabytes to
// new memory takes several times as long as encoding them. A Blob refers to the caller's slice.
type Blob struct {
	Offset int // where it belongs in the JSON
	data   []byte
}

// AppendWithoutBlobs is like Append, but leaves the content of large base64 strings out of the JSON,
// and returns it in order.
func (e *Encoder) AppendWithoutBlobs(dst []byte, v any, quoted bool) ([]byte, []Blob, error) {
	e.separateBlobs, e.blobs = true, nil
	b, err := e.Append(dst, v, quoted)
	e.separateBlobs = false
	return b, e.blobs, err
}

func (e *Encoder) bytes(b, data []byte) []byte {
	if e.separateBlobs && len(data) >= minBlobSize {
		e.blobs = append(e.blobs, Blob{len(b) + len(`"`), data})
		return append(b, `""`...)
	}
	size := base64.StdEncoding.EncodedLen(len(data))
	b = append(slices.Grow(b, size+len(`"",`)), '"')
	base64.StdEncoding.Encode(b[len(b):len(b)+size], data)
	return append(b[:len(b)+size], '"')
}

// Size returns the length of the base64.
func (b Blob) Size() int64 { return int64(base64.StdEncoding.EncodedLen(len(b.data))) }

// ReadAt reads the base64 from an offset, which must not be negative.
func (b Blob) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if at >= b.Size() {
			return n, io.EOF
		}
		// Each group of four characters encodes three bytes.
		rest, groups := b.data[at/4*3:], (len(p)-n)/4
		if at%4 == 0 && groups > 0 {
			rest = rest[:min(3*groups, len(rest))]
			base64.StdEncoding.Encode(p[n:], rest)
			n += base64.StdEncoding.EncodedLen(len(rest))
		} else {
			var group [4]byte
			base64.StdEncoding.Encode(group[:], rest[:min(3, len(rest))])
			n += copy(p[n:], group[at%4:])
		}
	}
	return n, nil
}
