package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/yaml-anchors/api"
)

func TestOwnKeysOverrideMergedKeysAndTheFirstMergeWins(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `{"changedBy":"ann","revision":"B","serial":"S9"}`)
	pump, err := client.GetPump(t.Context(), &api.GetPumpParams{Line: new(int64(1)), Bay: 2})
	want.NoError(t, err)
	src.WantRequest("GET /pumps?line=1&bay=2")
	want.Equal(t, *pump, api.Pump{ChangedBy: new("ann"), Revision: new("B"), Serial: new("S9")})
}
