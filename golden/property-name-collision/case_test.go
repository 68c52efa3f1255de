package golden_test

import (
	"testing"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/property-name-collision/api"
)

func TestSimilarNamesAreDistinctFields(t *testing.T) {
	got := want.RoundTrip[api.Meter](t, `{"flow_rate":1,"flowRate":2,"FlowRate":3,"flow-rate":4,"@unit":"a","unit":"b"}`)
	want.Equal(t, got, api.Meter{
		FlowRate4: new(int64(1)), FlowRate2: new(int64(2)), FlowRate: new(int64(3)), FlowRate3: new(int64(4)),
		AtUnit: new("a"), Unit: new("b"),
	})
}

func TestKeysMatchByExactCase(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `{"FlowRate":3}`)
	got, err := client.ReadMeter(t.Context(), nil)
	want.NoError(t, err)
	want.Equal(t, *got, api.Meter{FlowRate: new(int64(3))})
	want.Encodes(t, got, `{"FlowRate":3}`)
}
