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
	src.Saw("GET /pumps")
	want.NoError(t, client.ReadState(t.Context(), nil))
	src.Saw("GET /fans")
	want.NoError(t, client.ReadStateMixers(t.Context(), nil))
	src.Saw("GET /mixers")
	want.NoError(t, client.GetTankFarm(t.Context(), nil))
	src.Saw("GET /tank-farm")
	want.NoError(t, client.GetTankFarm2(t.Context(), nil))
	src.Saw("GET /tank_farm")
}
