package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/param-same-name-locations/api"
)

func TestOneNameInFourLocationsIsFourInputs(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.StartTransfer(t.Context(), &api.StartTransferParams{
		Unit: "U1", UnitQuery: 7, UnitHeader: new("kPa"), UnitCookie: new("metric"),
	}))
	src.WantRequest("POST /units/U1/transfer?unit=7")
	want.Equal(t, src.Header["Unit"], []string{"kPa"})
	want.Equal(t, src.Header["Cookie"], []string{"unit=metric"})
}
