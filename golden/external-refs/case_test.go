package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/external-refs/api"
	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
)

func TestEachRefResolvesAgainstItsOwnFile(t *testing.T) {
	const text = `{"origin":{"area":"A1"},"result":{"unit":"ppm","retestOf":{"origin":{"area":"A2"}}}}`
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, text)
	sample, err := client.GetSample(t.Context(), nil)
	want.NoError(t, err)
	src.WantRequest("GET /sample")
	want.Equal(t, sample, &api.Sample{
		Origin: &api.Unit{Area: new("A1")},
		Result: &api.Result{Unit: new(api.Unit2Ppm), RetestOf: &api.Sample{Origin: &api.Unit{Area: new("A2")}}},
	})
	want.Encodes(t, sample, text)
}
