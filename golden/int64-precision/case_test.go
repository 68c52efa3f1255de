package golden_test

import (
	"math"
	"testing"

	"github.com/sturdy/sturdy/golden/int64-precision/api"
	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
)

func TestIntegersKeepEveryDigit(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `{"pulses":9223372036854775807,"epoch":9007199254740993}`)
	got, err := client.ReadTotalizer(t.Context(), &api.ReadTotalizerParams{After: new(int64(9007199254740993))})
	want.NoError(t, err)
	src.WantRequest("GET /totalizer?after=9007199254740993")
	want.Equal(t, got.Pulses, math.MaxInt64)
	want.Equal(t, *got.Epoch, 9007199254740993)
	want.Equal(t, api.ReadTotalizerResponseEpoch9007199254740993, 9007199254740993)
}
