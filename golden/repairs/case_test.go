package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/repairs/api"
	"github.com/sturdy/sturdy/runtime/wire"
)

func TestARepairedOperationSendsAndReadsWhatWasMeant(t *testing.T) {
	const text = `{"count":2,"grams":0.5,"lots":["a","b"],"note":[true]}`
	note, err := wire.ParseValue(`[true]`)
	want.NoError(t, err)
	dose := api.Dose{Count: new(int64(2)), Grams: new(0.5), Lots: []string{"a", "b"}, Note: note}
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, text)
	stored, err := client.AddDose(t.Context(), &api.AddDoseParams{Pump: new(int64(3)), Body: dose})
	want.NoError(t, err)
	src.WantRequest("POST /doses?pump=3")
	want.JSON(t, src.Body, text)
	want.Equal(t, *stored, dose)

	src.RespondJSON(409, `{"reason":"empty"}`)
	_, err = client.AddDose(t.Context(), &api.AddDoseParams{})
	want.Equal(t, want.ErrorBody[api.Refusal](t, err).Reason, new("empty"))
}
