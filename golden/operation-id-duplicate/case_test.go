package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/operation-id-duplicate/api"
)

func TestEachOperationHasAMethodOfItsOwn(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	want.NoError(t, client.ReadStatePumps(t.Context(), nil))
	src.WantRequest("GET /pumps")
	want.NoError(t, client.ReadState(t.Context(), nil))
	src.WantRequest("GET /fans")
	want.NoError(t, client.ReadStateMixers(t.Context(), nil))
	src.WantRequest("GET /mixers")
	want.NoError(t, client.GetTankFarm(t.Context(), nil))
	src.WantRequest("GET /tank-farm")
	want.NoError(t, client.GetTankFarm2(t.Context(), nil))
	src.WantRequest("GET /tank_farm")
}
