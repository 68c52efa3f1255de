package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/odata-v2-envelope/api"
)

func TestEnvelopeIsRemovedFromLinesAndErrors(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.Respond(200, "application/x-ndjson", `{"d":{"text":"a"}}`+"\n"+`{"text":"b"}`)
	want.Items(t, client.StreamNotes(t.Context(), nil), api.Note{Text: new("a")}, api.Note{Text: new("b")})

	src.RespondJSON(409, `{"d":{"text":"locked"}}`)
	var failure error
	for _, err := range client.StreamNotes(t.Context(), nil) {
		failure = err
	}
	want.Equal(t, want.ErrorBody[api.Note](t, failure), api.Note{Text: new("locked")})
}
