package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/allof-siblings/api"
	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
)

func TestRequiredAppliesToTheSubtypeAlone(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `{}`)
	batch, err := client.ReleaseBatch(t.Context(), &api.ReleaseBatchParams{})
	want.NoError(t, err)
	want.JSON(t, src.Body, `{"lot":"","recipe":"","yieldKg":0}`)
	want.Equal(t, *batch, api.Batch{})
	want.Encodes(t, api.Batch{}, `{}`)
}

func TestASubtypeHasItsOwnAndInheritedFields(t *testing.T) {
	got := want.RoundTrip[api.ReleasedBatch](t, `{"lot":"L1","recipe":"R2","yieldKg":3,"shift":"night"}`)
	want.Equal(t, got, api.ReleasedBatch{Lot: "L1", Recipe: "R2", YieldKg: 3, Shift: new("night")})
}
