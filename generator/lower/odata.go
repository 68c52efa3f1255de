package lower

import (
	"cmp"
	"slices"

	"github.com/sturdy/sturdy/generator/model"
	"github.com/sturdy/sturdy/generator/spec"
	"github.com/sturdy/sturdy/generator/tree"
)

// isODataV2 reports whether the description's answers come in that version's
// envelope, an object whose only member is d. It looks at the file and not at the
// selected operations, so that selecting cannot change how times are sent.
func (l *lowerer) isODataV2() bool {
	isEnvelope := func(schema *tree.Node) bool {
		members := schema.Get("properties").Entries()
		return len(members) == 1 && members[0].Key == "d" && slices.Contains([]string{"", "object", "array"}, members[0].Value.Get("type").String())
	}
	for _, path := range l.doc.Root.Get("paths").Entries() {
		for _, op := range path.Value.Entries() {
			for _, response := range op.Value.Get("responses").Entries() {
				if isEnvelope(cmp.Or(response.Value.Get("schema"), response.Value.Get("content").Get("application/json").Get("schema"))) {
					return true
				}
			}
		}
	}
	return slices.ContainsFunc(l.doc.Named, func(n spec.Named) bool { return isEnvelope(n.Place.Node) })
}

// allowEnvelope marks the answers of such a service that are declared without the
// envelope. They come in it all the same, and would read as an object with no members.
func (l *lowerer) allowEnvelope(op operation) {
	for i := range op.Responses {
		r, t := &op.Responses[i], op.Result
		if r.Field != nil {
			t = r.Field.Type
		}
		r.Envelope = l.client.ODataDates && r.Success && r.Format == model.JSON && t != model.Value && typeAt(t, "d") == nil
	}
}
