package source

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/internal/record"
)

// describeForRecording tells the recorder what to hide of the call, and what a replay will need.
func (c *call) describeForRecording() record.Call {
	own := c.base.Query()
	d := record.Call{Secrets: c.conn.auth.Secrets(c.signer), HiddenParams: slices.Collect(maps.Keys(own))}
	d.PossibleSecrets = own
	maps.Copy(d.PossibleSecrets, c.conn.header)
	maps.Copy(d.PossibleSecrets, c.options.header)
	for _, name := range c.op.plan.Load().credentials.headers {
		d.PossibleSecrets[name] = c.request.Header.Values(name)
	}
	// The caller may also pass a declared API key itself, as a parameter or a header.
	schemes := slices.Clone(c.conn.api.Schemes)
	for _, scheme := range c.conn.schemes {
		schemes = append(schemes, scheme.String())
	}
	for _, id := range schemes {
		switch location, name, _ := strings.Cut(id, ":"); location {
		case "query":
			d.HiddenParams, d.Secrets = append(d.HiddenParams, name), append(d.Secrets, c.request.URL.Query()[name]...)
		case "header":
			d.Secrets = append(d.Secrets, c.request.Header.Values(name)...)
		}
	}

	for rule := range c.classifier.rules {
		d.Headers = append(d.Headers, rule.Header)
	}
	if t := reflect.TypeOf(c.options.headers); t != nil && t.Elem().Kind() == reflect.Struct {
		for field := range t.Elem().Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("header"), ",")
			d.Headers = append(d.Headers, name)
		}
	}
	if rule := c.op.Paging; rule != nil {
		d.Headers, d.Cursors = append(d.Headers, rule.NextHeader, rule.TotalHeader), slices.Concat(rule.Next, rule.Last)
	}
	return d
}

// isOwnRecordKey reports whether a key outside the block only shares its name with the Record
// setting. A connector may well have such a key, but it would not name a HAR file there.
func isOwnRecordKey(setting string, value json.RawMessage) bool {
	return strings.HasPrefix(setting, "Record") && !bytes.Contains(bytes.ToLower(value), []byte(`.har"`))
}
