package golden_test

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/sturdy/sturdy/golden/formats-and-tuples/api"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/runtime/wire"
)

func TestEachFormatKeepsItsValue(t *testing.T) {
	got := want.RoundTrip[api.Reading](t, `{
		"at": "2026-03-01T06:30:00.000000001Z", "day": "2026-03-01", "raw": "AP8K", "small": -128,
		"large": 18446744073709551615, "counter": "9007199254740993", "cost": 0.10000000000000000001, "price": "1.50"
	}`)
	want.Equal(t, got, api.Reading{
		At: time.Date(2026, 3, 1, 6, 30, 0, 1, time.UTC), Day: wire.Date{Year: 2026, Month: 3, Day: 1},
		Raw: []byte{0, 0xff, '\n'}, Small: math.MinInt8, Large: math.MaxUint64, Counter: 9007199254740993,
		Cost: "0.10000000000000000001", Price: "1.50",
	})
}

func TestANumberOutsideTheRangeOfItsFormatIsAnError(t *testing.T) {
	want.Error(t, json.Unmarshal([]byte(`{"small":128}`), new(api.Reading)), "$.small")
}

func TestATupleNeedsMinItemsAndKeepsTheRest(t *testing.T) {
	want.Equal(t, want.RoundTrip[api.Point](t, `[1,2.5]`), api.Point{Time: 1, Value: 2.5})
	want.Equal(t, want.RoundTrip[api.Point](t, `[1,2.5,"good",true]`), api.Point{Time: 1, Value: 2.5, Quality: new("good"), Rest: []bool{true}})
	want.Error(t, json.Unmarshal([]byte(`[1]`), new(api.Point)), "missing")
}
