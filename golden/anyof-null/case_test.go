package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/anyof-null/api"
	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/runtime/wire"
)

func TestAbsentNullAndSetAreDistinctInABody(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	for text, body := range map[string]api.EditTagBody{
		`{}`:                   {},
		`{"deadband":null}`:    {Deadband: wire.Null[float64]()},
		`{"deadband":0.5}`:     {Deadband: wire.Some(0.5)},
		`{"span":{"high":10}}`: {Span: wire.Some(api.Span{High: new(int64(10))})},
	} {
		want.NoError(t, client.EditTag(t.Context(), &api.EditTagParams{Body: body}))
		want.JSON(t, src.Body, text)
	}
}

func TestAnUnsetOrNullParameterIsNotSent(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.EditTag(t.Context(), &api.EditTagParams{Revision: wire.Some[int64](3)}))
	src.WantRequest("PATCH /tag?revision=3")
	for _, revision := range []wire.Nullable[int64]{{}, wire.Null[int64]()} {
		want.NoError(t, client.EditTag(t.Context(), &api.EditTagParams{Revision: revision}))
		src.WantRequest("PATCH /tag")
	}
}
