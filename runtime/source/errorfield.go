package source

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

// reportedFailure returns an error if a success holds the member in which its
// source reports failures. It looks at the bytes, as the member may be undeclared,
// and an answer that broke off may not decode.
func (k *call) reportedFailure() error {
	path := k.op.ErrorField
	if path == nil {
		path = k.conn.api.ErrorField
	}
	if path == nil || !bytes.Contains(k.Body, []byte(path[len(path)-1])) {
		return nil
	}
	var body wire.Value
	if k.conn.wire.DecodeBody(wire.FormatJSON, k.contentType(), k.Body, &body) != nil {
		return nil // which decoding the result will report
	}
	member, _ := wire.Member(body, path).(wire.Value)
	if member.IsZero() || slices.Contains([]string{"false", "0", `""`, "[]", "{}"}, member.String()) {
		return nil
	}
	return fmt.Errorf("%w in %s: %s", ErrReported, strings.Join(path, "."), k.excerpt([]byte(member.String())))
}
